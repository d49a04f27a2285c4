//! Dates the drafts about what the first release could not see, so that an upgrade turns nothing red.

use std::collections::HashSet;

use super::eras::{Listing, Positions, sameness};
use super::rules::{self, Draft, Needs};
use crate::model::{Capture, Category, Dimension, OlderFile, name_of};

/// For a server that only revision `since` and later ones would have started.
pub(super) fn date_server(drafts: &mut [Draft], since: u32) {
    for draft in drafts {
        let is_declared = draft.item.is_some() || draft.absent_item.is_some();
        if is_declared || rules::of(&draft.rule).dimension == Some(Dimension::Protocol) {
            draft.since(since);
        }
    }
}

/// What the rules do not find in `then`, the first release's listing, is newer than that release.
///
/// `older_lock` is the lock if it is that old. Drift goes by it, however new the baseline is.
pub(super) fn date_findings(now: &mut Listing<'_>, then: &Listing<'_>, older_lock: Option<OlderFile>) {
    let found_then: HashSet<_> = then.drafts.iter().map(|draft| sameness(draft, then.capture)).collect();
    for draft in &mut now.drafts {
        let is_drift = rules::of(&draft.rule).needs == Needs::Lock;
        if found_then.contains(&sameness(draft, now.capture)) || (is_drift && older_lock.is_none()) {
            continue;
        }
        draft.since(2).older_file = older_lock.filter(|_| is_drift);
    }
}

/// Until the upgrade is accepted, no risk, violation or drift that the first release would report is lost by it.
pub(super) fn keep_findings(now: &mut Listing<'_>, then: Listing<'_>) {
    let found_now: HashSet<_> = now.drafts.iter().map(|draft| sameness(draft, now.capture)).collect();
    let positions = Positions::of(now.capture);
    for mut draft in then.drafts {
        let is_guard =
            matches!(rules::of(&draft.rule).category, Category::Safety | Category::Policy | Category::Drift);
        if is_guard && !found_now.contains(&sameness(&draft, then.capture)) {
            positions.move_here(&mut draft, then.capture);
            draft.message +=
                " This is so under the plain handshake of the release that wrote the baseline or the lock.";
            now.drafts.push(draft);
        }
    }
}

/// For the drafts that cannot be made a second time: a plugin's, and those about several servers.
pub(super) fn date_by_name(drafts: &mut [Draft], now: Option<&Capture>, then: Option<&Capture>) {
    let Some((now, then)) = now.zip(then) else { return };
    for draft in drafts {
        let Some((kind, index)) = draft.item else { continue };
        let name = now.list(kind).items.get(index).map(|item| name_of(kind, item));
        if !then.list(kind).items.iter().any(|item| Some(name_of(kind, item)) == name) {
            draft.since(2);
        }
    }
}
