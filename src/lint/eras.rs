//! Joins what the rules find in the two protocol eras of one server, so that each client answers for its own.

use std::collections::{HashMap, HashSet};

use super::rules::Draft;
use crate::model::{Capture, Item, ItemKind, Transport, name_of};
use crate::targets::Opening;
use crate::text::fmt;

/// What makes two drafts the same finding.
type Sameness = (String, Option<(ItemKind, String)>, String, String);

pub(super) fn sameness(draft: &Draft, capture: Option<&Capture>) -> Sameness {
    let declared =
        |(kind, index)| Some((kind, name_of(kind, capture?.list(kind).items.get(index)?).to_owned()));
    let absent = || draft.absent_item.clone().map(|item| (item.kind, item.name));
    (
        draft.rule.to_string(),
        draft.item.and_then(declared).or_else(absent),
        draft.pointer.clone(),
        draft.key.clone(),
    )
}

/// What one connection to a server gave, and the drafts about that.
pub(super) struct Listing<'a> {
    pub capture: Option<&'a Capture>,
    pub drafts: Vec<Draft>,
}

/// Where each declaration stands in the listing that the report shows.
pub(super) struct Positions<'a>(HashMap<(ItemKind, &'a str), usize>);

impl<'a> Positions<'a> {
    pub(super) fn of(capture: Option<&'a Capture>) -> Self {
        let mut positions = HashMap::new();
        for (kind, capture) in ItemKind::ALL.into_iter().filter_map(|kind| Some((kind, capture?))) {
            let items = capture.list(kind).items.iter().enumerate();
            positions.extend(items.map(|(index, item)| ((kind, name_of(kind, item)), index)));
        }
        Self(positions)
    }

    /// Points a draft about another listing at the declaration of the same name here, or at none.
    pub(super) fn move_here(&self, draft: &mut Draft, from: Option<&Capture>) {
        draft.fix = None;
        let Some((kind, name)) = sameness(draft, from).1 else { return };
        draft.item = self.0.get(&(kind, name.as_str())).map(|index| (kind, *index));
        draft.absent_item = draft.item.is_none().then(|| Item { kind, name: fmt::name(&name) });
    }
}

/// Findings are placed in the declarations of `own`, the era that the report shows.
pub(super) fn join(own: &mut Listing<'_>, other: Listing<'_>) {
    let transport = own.capture.and_then(|capture| capture.transport).unwrap_or(Transport::Stdio);
    let opening =
        if own.capture.is_some_and(Capture::is_stateless) { Opening::Discover } else { Opening::Initialize };
    let in_own: HashMap<Sameness, usize> =
        own.drafts.iter().enumerate().map(|(index, draft)| (sameness(draft, own.capture), index)).collect();
    let in_other: HashSet<Sameness> =
        other.drafts.iter().map(|draft| sameness(draft, other.capture)).collect();
    let positions = Positions::of(own.capture);
    let drafts = &mut own.drafts;
    for draft in drafts.iter_mut() {
        if !in_other.contains(&sameness(draft, own.capture)) {
            draft.only_for = Some((opening, transport));
        }
    }
    for mut draft in other.drafts {
        let same = sameness(&draft, other.capture);
        if let Some(index) = in_own.get(&same) {
            // One era may allow less than the other.
            let faults = &mut drafts[*index].faults;
            draft.faults.retain(|fault| !faults.iter().any(|known| known.construct == fault.construct));
            faults.extend(draft.faults);
            continue;
        }
        positions.move_here(&mut draft, other.capture);
        if !draft.message.contains("2026-07-28") {
            draft.message += match opening {
                Opening::Discover => " This is so for clients that open with initialize.",
                Opening::Initialize => " This is so under protocol version 2026-07-28.",
            };
        }
        draft.only_for = Some((opening.other(), transport));
        drafts.push(draft);
    }
}
