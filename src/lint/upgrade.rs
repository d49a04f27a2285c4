//! Dates the drafts about what the first release could not see, so that an upgrade turns nothing red.

use std::collections::HashSet;

use super::linter::OpenServer;
use super::rules::{self, Draft, LockState, Needs};
use crate::model::{Capture, Change, Dimension, ItemKind, OlderFile, name_of};

/// `older_lock` is the lock if it is from an older catalogue, with the changes that the first release sees against it.
pub(super) fn date(
    drafts: &mut [Draft],
    server: &OpenServer<'_>,
    older_lock: Option<(OlderFile, Vec<Change>)>,
) {
    let then = server.probed.of_first_release.as_deref();
    let names = |capture: &'_ Capture, kind| -> HashSet<String> {
        capture.list(kind).items.iter().map(|item| name_of(kind, item).to_owned()).collect()
    };
    let seen_then = then.map(|then| ItemKind::ALL.map(|kind| (kind, names(then, kind))));
    let changed_then: Option<HashSet<_>> = older_lock.as_ref().map(|(_, changes)| {
        changes
            .iter()
            .filter_map(|change| change.item.as_ref())
            .map(|item| (item.kind, item.name.clone()))
            .collect()
    });
    for draft in drafts {
        let rule = rules::of(&draft.rule);
        let declared = draft.item.zip(server.inspection.capture.as_deref());
        let item = declared
            .and_then(|((kind, index), now)| {
                Some((kind, name_of(kind, now.list(kind).items.get(index)?).to_owned()))
            })
            .or_else(|| draft.absent_item.clone().map(|item| (item.kind, item.name)));
        if item.is_some() || rule.dimension == Some(Dimension::Protocol) {
            draft.since(server.probed.seen_since);
        }
        let Some((kind, name)) = item else { continue };
        if rule.needs == Needs::Lock && matches!(server.lock, LockState::Locked { .. }) {
            // Drift is measured against the lock, however new the baseline is.
            let shown = (kind, crate::text::fmt::name(&name));
            if changed_then.as_ref().is_some_and(|changed| !changed.contains(&shown)) {
                draft.since(2).older_file = older_lock.as_ref().map(|(file, _)| *file);
            }
        } else if seen_then.iter().flatten().any(|(listed, names)| *listed == kind && !names.contains(&name))
        {
            draft.since(2);
        }
    }
}
