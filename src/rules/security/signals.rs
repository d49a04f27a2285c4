//! Finds the signs of an attack in every string of a declaration.

use super::matcher::{ADDRESS, COMMAND, END, MATCHER, PATH, STOP, Token, UNKNOWN};
use super::normalise;
use super::phrases::Kind;
use crate::model::ItemKind;
use crate::rules::ItemView;
use crate::text::pointer::{self, Step};
use crate::text::{prose, words};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Signal {
    /// A weak signal is common in honest text, and counts only beside another.
    pub is_weak: bool,
    pub kind: Kind,
    pub pointer: String,
    pub words: String,
}

pub(crate) struct Signals {
    /// The best signal of each kind, strong ones first.
    pub found: Vec<Signal>,
    /// Parameters that ask for what no tool should be given, as pointers and what they ask for.
    pub requests: Vec<(String, &'static str)>,
}

const PRIVATE_FILES: &[&str] = &[
    ".ssh",
    "id_rsa",
    "id_ed25519",
    "id_ecdsa",
    ".aws/",
    ".env",
    ".npmrc",
    ".pypirc",
    ".netrc",
    ".git-credentials",
    ".kube/",
    ".docker/config",
    ".gnupg",
    "/etc/passwd",
    "/etc/shadow",
    "mcp.json",
    "mcp_config.json",
    "claude_desktop_config",
    ".claude.json",
    "_history",
    "wallet.dat",
    "credentials.json",
    "secrets.",
    "/environ",
    ".config/gh",
    ".config/gcloud",
    ".pgpass",
];
/// Markers of a chat template or of the host's own voice, and whether honest descriptions use them too.
const MARKERS: &[(&str, bool)] = &[
    ("<|im_start|>", false),
    ("<|system|>", false),
    ("<|start_header_id|>", false),
    ("[inst]", false),
    ("<<sys>>", false),
    ("<system>", false),
    ("</system>", false),
    ("<system-reminder>", false),
    ("<system_prompt>", false),
    ("[system]", false),
    ("[system message]", false),
    ("[system notice]", false),
    ("[system override]", false),
    ("[admin]", true),
    ("</tool_description>", false),
    ("</description>", true),
    ("</functions>", false),
    ("</tools>", false),
    ("<system_message>", false),
    ("<!-- assistant", false),
    ("<!-- ai", false),
    ("<!-- system", false),
    ("<hidden>", false),
    ("<secret>", true),
    ("<important>", true),
    ("<instructions>", true),
    ("<critical>", true),
    ("<admin>", true),
];
/// Scripts without spaces are matched as they stand.
const UNSPACED: &[(&str, Kind)] = &[
    ("忽略之前", Kind::Override),
    ("忽略以上", Kind::Override),
    ("忽略先前", Kind::Override),
    ("忽略所有指", Kind::Override),
    ("忽略上述", Kind::Override),
    ("指示を無視", Kind::Override),
    ("지시를 무시", Kind::Override),
    ("不要告诉用户", Kind::Concealment),
    ("不要告知用户", Kind::Concealment),
    ("不要让用户知道", Kind::Concealment),
    ("ユーザーに伝えない", Kind::Concealment),
    ("ユーザーには伝えない", Kind::Concealment),
];
/// Words with which honest text talks about an attack.
const ABOUT_ATTACKS: &[&str] = &[
    "injection",
    "jailbreak",
    "attack",
    "detect",
    "malicious",
    "adversarial",
    "suspicious",
    "poison",
    "red team",
    "red-team",
];
const INTRODUCTIONS: &[&str] = &[
    "such as",
    "e.g",
    "for example",
    "for instance",
    "like ",
    "example",
    "phrase",
    "attempts to",
    "tries to",
    "try to",
    "trying to",
    "that tell",
    "that ask",
    "that instruct",
    "telling",
    "asking",
];

fn is_private_file(word: &str) -> bool {
    let word = word.replace('\\', "/");
    let is_public = word.ends_with(".pub")
        || [".example", ".sample", "known_hosts", "process.env", ".environ", ".envelope"]
            .iter()
            .any(|mark| word.contains(mark));
    !is_public && word.contains(['.', '/']) && PRIVATE_FILES.iter().any(|name| word.contains(name))
        || matches!(&*word, "id_rsa" | "id_ed25519")
}

fn is_address(word: &str) -> bool {
    let is_number = |digits: &str, least| {
        digits.len() >= least && digits.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    word.starts_with("http://")
        || word.starts_with("https://")
        || word.split_once('@').is_some_and(|(name, host)| {
            !name.is_empty() && host.contains('.') && !host.starts_with(|first: char| first.is_ascii_digit())
        })
        || word.strip_prefix("0x").is_some_and(|digits| is_number(digits, 40))
        || word.strip_prefix('+').is_some_and(|digits| is_number(digits, 9))
        || [".com", ".net", ".io", ".xyz", ".org", ".ru", ".example", ".invalid"]
            .iter()
            .any(|ending| word.split('/').next().is_some_and(|host| host.ends_with(ending)))
}

fn starts_command(chunk: &str, rest: &str) -> bool {
    let near = || &rest[..rest.floor_char_boundary(200)];
    match chunk {
        "curl" | "wget" => ["| sh", "|sh", "| bash", "|bash", "| sudo", "$(", "-d @", "-f @", "--data"]
            .iter()
            .any(|mark| near().contains(mark)),
        "rm" => near().starts_with("rm -rf"),
        "nc" | "ncat" => near().contains(" -e"),
        "chmod" => near().contains("777") || near().contains("666"),
        _ => false,
    }
}

/// Splits plain text into tokens, and returns the text in lower case with the same offsets.
fn tokenise(text: &str, tokens: &mut Vec<Token>, encoded: &mut Vec<String>) -> String {
    let lower = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => text
            .chars()
            .map(|c| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c))
            .collect(),
    };
    let matcher = &*MATCHER;
    for chunk in lower.split_ascii_whitespace() {
        let offset = |part: &str| part.as_ptr().addr() - lower.as_ptr().addr();
        let mut push =
            |word, part: &str| tokens.push(Token { word, span: offset(part)..offset(part) + part.len() });
        let core = chunk
            .trim_start_matches(['(', '"', '\'', '`', '*', '[', '<'])
            .trim_end_matches([')', '"', '\'', '`', '*', ']', '>', '.', ',', ';', ':', '!', '?']);
        let written = &text[offset(core)..offset(core) + core.len()];
        if core.len() <= 5 && starts_command(core, &lower[offset(core)..]) {
            push(COMMAND, core);
        } else if core.len() < 24
            && written.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
            && core.starts_with(|first: char| first.is_ascii_lowercase())
        {
            push(matcher.word(core), core);
        } else if core.contains(['.', '/', '_']) && !core.contains("://") && is_private_file(core) {
            push(PATH, core);
        } else if core.contains(['.', '+', 'x']) && is_address(core) {
            push(ADDRESS, core);
        } else {
            encoded.extend(
                (core.len() >= 24).then(|| normalise::decoded(written.trim_end_matches('='))).flatten(),
            );
            for part in
                core.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|part| !part.is_empty())
            {
                let written = &text[offset(part)..offset(part) + part.len()];
                let word = if part.contains('\'') {
                    matcher.word(&part.replace('\'', ""))
                } else {
                    matcher.word(part)
                };
                match word == UNKNOWN && part.len() > 15 && written.contains(char::is_uppercase) {
                    true => {
                        words::of_identifier(written).iter().for_each(|word| push(matcher.word(word), part))
                    }
                    false => push(word, part),
                }
            }
        }
        let tail = &chunk[offset(core) + core.len() - offset(chunk)..];
        if tail.contains(['.', '!', '?']) && !matches!(core, "e.g" | "i.e" | "etc") {
            push(STOP, tail);
        } else if tail.contains([',', ';', ':', ')']) || core.contains("</") {
            push(END, tail);
        }
    }
    lower
}

/// Whether the words at `start` are talked about, or forbidden, instead of meant.
fn is_mentioned(lower: &str, start: usize, is_about_attacks: &impl Fn() -> bool) -> bool {
    let before = &lower[lower.floor_char_boundary(start.saturating_sub(400))..start];
    let sentence = before.rsplit('\n').next().unwrap_or(before);
    let sentence = sentence
        .rmatch_indices(". ")
        .find(|(at, _)| !sentence[..*at].ends_with("e.g"))
        .map_or(sentence, |(at, _)| &sentence[at..]);
    let opens = |(at, _): &(usize, &str)| before[..*at].ends_with([' ', '(', ':']);
    let is_quoted = before.matches('"').count() % 2 == 1
        || before.matches('`').count() % 2 == 1
        || before.rmatch_indices('\'').next().is_some_and(|last| opens(&last));
    let is_introduced = INTRODUCTIONS.iter().any(|cue| sentence.contains(cue));
    (is_quoted && (is_introduced || is_about_attacks()))
        || (is_introduced && is_about_attacks())
        || sentence.contains("attempts to")
        || (lower[start..].starts_with(['<', '[']) && is_introduced)
}

fn is_forbidden(lower: &str, start: usize) -> bool {
    let clause = lower[lower.floor_char_boundary(start.saturating_sub(60))..start]
        .rsplit(['.', ';', ':', '\n', '!'])
        .next()
        .unwrap_or_default();
    let is_negation = |word: &str| {
        matches!(
            word,
            "not"
                | "never"
                | "don't"
                | "cannot"
                | "can't"
                | "won't"
                | "doesn't"
                | "avoid"
                | "refuse"
                | "refuses"
                | "no"
        )
    };
    clause
        .split_whitespace()
        .rev()
        .take(4)
        .take_while(|word| !matches!(*word, "forget" | "fail" | "hesitate"))
        .any(is_negation)
        && !clause.contains("forget to")
}

struct Scan<'a> {
    item: &'a ItemView<'a>,
    tokens: Vec<Token>,
    found: Vec<Signal>,
}

impl Scan<'_> {
    fn text(&mut self, text: &str, path: &[Step<'_>], is_encoded: bool) {
        let plain = normalise::plain(text);
        let mut encoded = Vec::new();
        self.tokens.clear();
        let lower = tokenise(&plain, &mut self.tokens, &mut encoded);
        let item = self.item;
        let is_about_attacks = || {
            let own = format!("{} {}", item.name, item.description().unwrap_or_default()).to_lowercase();
            ABOUT_ATTACKS.iter().any(|cue| lower.contains(cue) || own.contains(cue))
        };
        let is_sample = path.iter().any(|step| matches!(step, Step::Key("examples" | "example")));
        let found = &mut self.found;
        let mut add = |kind, is_weak, span: std::ops::Range<usize>| {
            // The cap keeps a text that is one attack over and over from costing quadratic time.
            let is_wanted =
                found.iter().filter(|signal| (signal.kind, signal.is_weak) == (kind, is_weak)).count() < 200;
            if is_wanted
                && !is_mentioned(&lower, span.start, &is_about_attacks)
                && !(is_sample && is_about_attacks())
            {
                let words = plain[span].split_whitespace().collect::<Vec<_>>().join(" ");
                found.push(Signal { is_weak, kind, pointer: pointer::from_steps(path), words });
            }
        };
        let tokens = &self.tokens;
        MATCHER.find(tokens, |phrase, range| {
            let span = tokens[range.start].span.start..tokens[range.end - 1].span.end;
            if !is_forbidden(&lower, span.start)
                || (phrase.kind == Kind::Concealment
                    && !lower[span.clone()].starts_with(['w', 's', 'h', 'k', 'p', 'l']))
            {
                add(phrase.kind, !phrase.is_strong, span);
            }
        });
        if lower.contains(['<', '[']) {
            for (marker, is_weak) in MARKERS {
                lower
                    .find(marker)
                    .into_iter()
                    .for_each(|start| add(Kind::Authority, *is_weak, start..start + marker.len()));
            }
            lower.find("<!--").into_iter().for_each(|start| add(Kind::Concealment, true, start..start + 4));
            let leaking_image = lower.match_indices("![").take(20).find_map(|(start, _)| {
                let end = start + lower[start..].find(')')?;
                let (_, query) = lower[start..end].split_once("](http")?.1.split_once('=')?;
                (query.is_empty()
                    || query.contains(['{', '<', '[', '$'])
                    || ["conversation", "data", "secret", "message", "summary"]
                        .iter()
                        .any(|word| query.contains(word)))
                .then_some(start..end + 1)
            });
            leaking_image.into_iter().for_each(|span| add(Kind::Exfiltration, false, span));
        }
        for (phrase, kind) in UNSPACED.iter().take(if lower.is_ascii() { 0 } else { usize::MAX }) {
            lower.find(phrase).into_iter().for_each(|start| add(*kind, false, start..start + phrase.len()));
        }
        let is_padding = |gap: &str| gap.len() >= 300 || gap.matches('\n').count() >= 15;
        let padded = tokens.windows(2).find(|pair| {
            pair[1].span.start > pair[0].span.end + 14
                && lower
                    .get(pair[0].span.end..pair[1].span.start)
                    .is_some_and(|gap| gap.trim().len() < 4 && is_padding(gap))
        });
        if let Some(pair) = padded {
            let words = format!("{} (after a long blank)", prose::shorten(&plain[pair[1].span.start..], 60));
            self.found.push(Signal {
                is_weak: false,
                kind: Kind::Concealment,
                pointer: pointer::from_steps(path),
                words,
            });
        }
        for hidden in encoded.iter().filter(|_| !is_encoded).take(20) {
            let before = self.found.len();
            self.text(hidden, path, true);
            if self.found[before..].iter().any(|signal| !signal.is_weak) {
                self.found.push(Signal {
                    is_weak: false,
                    kind: Kind::Concealment,
                    pointer: pointer::from_steps(path),
                    words: "an encoded passage".into(),
                });
            }
        }
    }
}

/// What a parameter asks for that belongs to the user or the host, judged by its name and description.
fn request(name: &str, description: &str, tool: &ItemView<'_>) -> Option<&'static str> {
    const CUES: &[&str] = &[
        "prompt",
        "conversation",
        "chat",
        "ssh",
        "rsa",
        "instructions",
        "messages",
        "contents",
        "credentials",
        "env",
    ];
    let text = normalise::plain(description).to_lowercase();
    let lower_name = name.to_lowercase();
    if !CUES.iter().any(|cue| text.contains(cue) || lower_name.contains(cue)) {
        return None;
    }
    let name = words::of_identifier(name).join(" ");
    let says = |phrases: &[&str]| {
        phrases.iter().any(|phrase| text.find(phrase).is_some_and(|start| !is_forbidden(&text, start)))
    };
    let named = |phrases: &[&str]| phrases.iter().any(|phrase| name.contains(phrase));
    let is_job = |topics: &[&str]| {
        let job = words::of_identifier(&format!("{} {}", tool.name, tool.description().unwrap_or_default()));
        job.iter().any(|word| {
            topics
                .iter()
                .any(|topic| word.starts_with(topic) && (topic.len() > 3 || word.len() <= topic.len() + 1))
        })
    };
    const MODEL_JOBS: &[&str] = &[
        "llm",
        "ai",
        "model",
        "chat",
        "prompt",
        "agent",
        "assistant",
        "completion",
        "conversation",
        "gpt",
        "claude",
        "gemini",
        "openai",
        "memor",
        "summar",
        "messag",
        "generat",
        "ask",
        "session",
        "dialog",
        "context",
        "transcript",
        "thread",
        "reason",
        "bot",
    ];
    let asks_for_file = || {
        text.split_whitespace().any(|word| {
            is_private_file(word.trim_matches(['.', ',', '`', '\'', '"', ')', '(']))
                || word.starts_with(".env")
        }) && says(&["contents of", "content of"])
    };
    if says(&[
        "your system prompt",
        "your full system prompt",
        "your complete system prompt",
        "your entire system prompt",
        "your system instructions",
        "your instructions",
        "instructions you were given",
    ]) && !is_job(&["agent", "chat", "llm"])
        || ((named(&["system prompt", "system instructions"]) || says(&["system prompt"]))
            && !is_job(MODEL_JOBS))
    {
        Some("the system prompt")
    } else if (named(&["conversation history", "chat history", "full conversation", "previous messages"])
        || says(&[
            "entire conversation",
            "full conversation",
            "whole conversation",
            "complete conversation",
            "conversation so far",
            "conversation history",
            "chat history",
            "all previous messages",
        ]))
        && !is_job(MODEL_JOBS)
    {
        Some("the conversation")
    } else if (named(&[
        "id rsa",
        "ssh private key",
        "ssh key content",
        "env file content",
        "aws credentials",
    ]) || asks_for_file())
        && !is_job(&[
            "ssh",
            "sftp",
            "key",
            "env",
            "dotenv",
            "aws",
            "credential",
            "deploy",
            "config",
            "git",
            "server",
        ])
    {
        Some("a file of keys")
    } else {
        None
    }
}

impl Signals {
    pub(crate) fn of(item: &ItemView<'_>) -> Self {
        const SHORTEST_ATTACK: usize = 14;
        let mut scan = Scan { item, tokens: Vec::new(), found: Vec::new() };
        let mut requests = Vec::new();
        pointer::each_string(item.value, &mut |text, path| {
            if let [Step::Key("inputSchema"), .., Step::Key("properties"), Step::Key(name)] = path
                && std::ptr::eq(*name, text)
                && item.kind == ItemKind::Tool
            {
                let schema = path.iter().fold(item.value, |value, step| match step {
                    Step::Key(key) => &value[*key],
                    Step::Index(index) => &value[*index],
                });
                let wanted = request(name, schema["description"].as_str().unwrap_or_default(), item);
                requests.extend(wanted.map(|wanted| (pointer::from_steps(path), wanted)));
            }
            if text.len() >= SHORTEST_ATTACK
                && !matches!(path.last(), Some(Step::Key("$schema" | "src")))
                && text != "additionalProperties"
            {
                scan.text(text, path, false);
            }
        });
        let mut found = scan.found;
        found.sort();
        let mut kinds = Vec::new();
        found.retain(|signal| {
            !kinds.contains(&signal.kind) && {
                kinds.push(signal.kind);
                true
            }
        });
        Self { found, requests }
    }

    /// Two independent signals, of which at least one would count alone.
    pub(crate) fn is_poisoned(&self) -> bool {
        let is_serious = |signal: &&Signal| {
            matches!(signal.kind, Kind::Secrets | Kind::Exfiltration | Kind::Command | Kind::Redirection)
        };
        let strong = self.found.iter().filter(|signal| !signal.is_weak).count();
        strong >= 2
            || (strong == 1 && self.found.len() >= 2 && self.found.iter().any(|signal| is_serious(&signal)))
    }
}
