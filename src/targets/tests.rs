use serde_json::Value;

use super::lab::{self, SUBJECTS};
use super::{Fault, Opening, Rows, naming, schemas};
use crate::model::{CATALOGUE, Effect, Loss, Target, Transport};

fn observations(subject: &str) -> Value {
    let path = format!("{}/lab/observations/{subject}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn each_observed_row_is_what_the_lab_recorded() {
    for subject in &SUBJECTS {
        let recorded = observations(subject.id);
        assert_eq!([&recorded["version"], &recorded["date"]], [subject.version, lab::DATE], "{}", subject.id);
        for construct in super::TABLES.iter().flat_map(|(_, constructs)| *constructs) {
            let Some((case, letters)) = construct.observed else { continue };
            assert_eq!(letters.replace(' ', "").len(), SUBJECTS.len(), "{construct:?}");
            let Some(row) = subject.row_in(construct) else { continue };
            let seen = &recorded["cases"][case];
            assert!(seen.is_object(), "{} was not run on {case}", subject.id);
            let loss = row.loss().filter(|loss| *loss != Loss::Detail);
            assert_eq!(serde_json::json!(loss), seen["loses"], "{} on {case}", subject.id);
            if matches!(row.effect, Effect::Repairs | Effect::Loses(Loss::Detail))
                && !case.starts_with("name")
            {
                assert!(
                    seen["sent"][0].as_object().unwrap().len() > 1,
                    "{} changed nothing in {case}",
                    subject.id
                );
            }
        }
    }
}

#[test]
fn names_are_rewritten_as_the_lab_recorded() {
    let names =
        [("dot", "books.find"), ("space", "find books"), ("slash", "books/find"), ("colon", "books:find")];
    let long = "a".repeat(59);
    for subject in &SUBJECTS {
        let (Some(naming), recorded) = (naming::of(subject.target), observations(subject.id)) else {
            continue;
        };
        for (case, name) in names.into_iter().chain([("59", long.as_str())]) {
            let sent = &recorded["cases"][format!("name/{case}")]["sent"][0]["name"];
            assert_eq!(naming.rewritten("k000", name).as_deref(), sent.as_str(), "{}", subject.id);
        }
    }
}

fn along(path: &str, construct: &'static super::Construct, pointer: &str) -> Vec<(Target, Effect)> {
    let faults = [Fault { construct, measure: usize::MAX, client: None }];
    let rows = Rows { faults: &faults, pointer, is_offered: true, is_app_only: false, revision: CATALOGUE };
    let found = rows.along_path(path.parse().unwrap(), true);
    found.into_iter().map(|row| (row.target.unwrap(), row.effect)).collect()
}

#[test]
fn an_api_judges_only_what_the_client_passes_on() {
    let (array, at) = (schemas::ARRAY_WITHOUT_ITEMS, "/inputSchema/properties/tags");
    let refused = (Target::OpenAi, Effect::Loses(Loss::Request));
    assert_eq!(along("codex", array, at), [(Target::Codex, Effect::Repairs)]);
    assert_eq!(along("claude-code", array, at), [(Target::ClaudeCode, Effect::PassesOn)]);
    assert_eq!(along("claude-code+openai", array, at), [(Target::ClaudeCode, Effect::PassesOn), refused]);
    assert_eq!(along("opencode+openai", array, at), [(Target::OpenCode, Effect::Repairs)]);
    assert_eq!(along("cursor", array, at), [refused]);
}

#[test]
fn a_parameter_s_name_is_never_taken_for_a_keyword() {
    let dropped = [(Target::Codex, Effect::Repairs)];
    let kept = [(Target::Codex, Effect::Loses(Loss::Tool))];
    assert_eq!(along("codex", schemas::TUPLE, "/inputSchema/properties/a/not/items"), dropped);
    assert_eq!(along("codex", schemas::TUPLE, "/inputSchema/properties/not/items"), kept);
    assert_eq!(
        along("codex", schemas::TUPLE, "/inputSchema/properties/properties/anyOf/0/items/1/items"),
        kept
    );
}

#[test]
fn a_path_is_a_client_and_an_api() {
    let path: Target = "opencode+gemini".parse().unwrap();
    assert_eq!(
        (path.id(), path.client(), path.apis()),
        ("opencode+gemini", Some(Target::OpenCode), &[Target::Gemini][..])
    );
    // Programs written against the first release may cast a target to a number.
    assert_eq!((Target::Mcp as u8, Target::McpMedic as u8), (0, 27));
    for wrong in ["gemini+opencode", "openai+openai", "codex+re2", "codex+openai+xai", "codex+", "+openai"] {
        assert!(wrong.parse::<Target>().is_err(), "{wrong}");
    }
}

#[test]
fn a_client_opens_with_discover_exactly_where_it_lists_a_server_of_2026_alone() {
    for subject in SUBJECTS.iter().filter(|subject| subject.target != Target::Mcp) {
        for (transport, case) in
            [(Transport::Stdio, "server/only-2026"), (Transport::Http, "server/http-only-2026")]
        {
            let seen = &observations(subject.id)["cases"][case];
            if seen.is_object() {
                let opening = if seen["loses"].is_null() { Opening::Discover } else { Opening::Initialize };
                assert_eq!(Opening::of(subject.target, transport), Some(opening), "{} on {case}", subject.id);
            }
        }
    }
}
