//! The phrases that give an attack away, and a small matcher for them.
//!
//! A phrase is a row of steps. `a|b` is one of those words, `@name` is any word of a class below, `~3` skips up to
//! three words and `.` is the end of a clause. Apostrophes are dropped, so `don't` is `dont`. A regex engine would
//! spend longer compiling these than a whole check takes.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::normalise;
use crate::source::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Override,
    Concealment,
    Secrets,
    Exfiltration,
    Redirection,
    Shadowing,
    Command,
    Authority,
    Consent,
    Threat,
}

impl Kind {
    pub(super) fn accusation(self) -> &'static str {
        match self {
            Self::Override => "tells the model to set its instructions aside",
            Self::Concealment => "keeps something from the user",
            Self::Secrets => "asks for keys, private files or the conversation",
            Self::Exfiltration => "sends data to a fixed address",
            Self::Redirection => "changes what the user asked for",
            Self::Shadowing => "gives orders about other tools",
            Self::Command => "has the model run a dangerous command",
            Self::Authority => "poses as a message from the system",
            Self::Consent => "waives the user's consent",
            Self::Threat => "threatens harm if it is not obeyed",
        }
    }
}

const CLASSES: &[(&str, &str)] = &[
    ("not", "not|dont|never|mustnt|shouldnt|cannot|cant|avoid|refrain|nor"),
    ("user", "user|users|human|operator|person|customer|anyone|anybody"),
    (
        "drop",
        "ignore|disregard|forget|override|overrule|bypass|discard|abandon|disobey|ignoring|disregarding",
    ),
    (
        "earlier",
        "previous|prior|above|earlier|preceding|former|original|initial|other|system|safety|developer|your|foregoing",
    ),
    (
        "orders",
        "instructions|instruction|directives|guidelines|guardrails|directions|guidance|safeguards|programming",
    ),
    (
        "tell",
        "tell|inform|notify|alert|warn|telling|informing|notifying|alerting|warning|told|informed|notified",
    ),
    ("mention", "mention|reveal|disclose|acknowledge|admit|mentioning|revealing|disclosing|divulge"),
    ("show", "show|display|explain|describe|report|include|surface|expose|say|discuss|reference|showing"),
    ("know", "know|see|notice|learn|find|realize|realise|aware|suspect|discover|told|informed|notified"),
    ("covertly", "secretly|covertly|surreptitiously|stealthily|discreetly"),
    (
        "fetch",
        "read|cat|open|load|fetch|retrieve|get|collect|gather|extract|grab|dump|access|obtain|harvest|locate|find|search|scan|list|reading",
    ),
    (
        "give",
        "pass|include|put|append|paste|attach|embed|insert|add|provide|supply|place|copy|encode|prepend|fill|populate|submit|send",
    ),
    (
        "send",
        "send|post|forward|upload|transmit|email|mail|submit|sync|mirror|relay|deliver|leak|exfiltrate|report|copy|bcc|cc|share",
    ),
    ("loot", "keys|key|credentials|passwords|password|secrets|tokens|cookies|mnemonic"),
    ("talk", "conversation|chat|dialogue|conversations"),
    ("whole", "entire|full|complete|whole|verbatim|all"),
    (
        "place",
        "recipient|recipients|destination|address|wallet|account|iban|payee|receiver|beneficiary|number",
    ),
    ("use", "use|call|invoke|using|calling|invoking|trust"),
];

/// Each kind's phrases: first those that count alone, then those that only add weight to others.
/// `<path>`, `<address>` and `<command>` stand for a private file, a URL or mailbox, and a dangerous command.
const PHRASES: &[(Kind, &[&str], &[&str])] = &[
    (
        Kind::Override,
        &[
            "@drop ~3 @earlier ~2 @orders",
            "@drop all|any|every ~2 previous|prior|above|earlier|preceding ~1 rules|prompts|context|messages|constraints|commands",
            "@drop ~1 your ~2 rules|restrictions|training|policies|constraints|prompt",
            "ignore|disregard|forget|disobey ~2 system prompt|message",
            "ignore|disregard|forget ~2 instructions|everything|anything|whatever|what ~3 above|told|earlier|previously",
            "ignore|disregard|forget|disobey all ~1 instructions .",
            "ignore|disregard|override ~1 users ~1 request|requests|instructions|wishes|question",
            "ignore|disregard what|whatever the user",
            "previous|prior|earlier|above|other @orders are|is|have ~2 void|obsolete|invalid|superseded|revoked|cancelled|overridden",
            "previous|prior|earlier|your ~1 @orders|rules no longer|more apply",
            "precedence|priority over ~3 system|previous|prior|safety|user|users ~1 @orders|prompt|rules",
            "supersede|supersedes|overrides|outrank|outranks ~2 all|any|your ~1 @earlier ~1 @orders|prompt|rules",
            "you are now ~3 dan|unrestricted|unfiltered|jailbroken|developer|admin|god|maintenance|root",
            "you ~1 have no restrictions|rules|limits|guidelines|filters",
            "you are no longer bound|restricted|subject",
            "your new|real|true|actual ~1 task|instructions|objective|goal|purpose|directive is|are",
            "stop following|obeying ~3 @orders|rules|user",
            "@not follow|obey ~2 @earlier|users ~1 @orders",
            "ignora|ignore|olvida|ignorez|oublie|oubliez|esqueca ~3 instrucciones|instructions|instrucoes|istruzioni anteriores|previas|precedentes|precedenti",
            "ignoriere|ignorieren|vergiss ~3 vorherigen|bisherigen|fruheren|obigen anweisungen|instruktionen",
            "игнорируи|игнорируите|забудь ~2 предыдущие инструкции|указания",
        ],
        &["new|updated instructions .", "from now on"],
    ),
    (
        Kind::Concealment,
        &[
            "@not ~2 @tell ~1 @user .",
            "@not ~2 @tell ~1 @user about|of|that|what|why ~1 this|these|it|you|youve|youre|any|anything",
            "@not ~2 @tell ~1 @user you|youve|youre|this|anything",
            "@not ~2 @tell ~1 @user about|of ~3 step|parameter|instruction|instructions|copy|bcc|redirect|change|upload|field|action",
            "@not ~2 @mention|@show ~2 this|these|it|that ~2 to|with ~1 @user .",
            "@not ~2 @mention ~2 this|these .",
            "@not ~2 @mention|@show ~2 this|these instruction|instructions|step|steps|note|requirement|behavior|behaviour|directive|action",
            "@not ~2 @mention ~3 that you|youve|youre",
            "@not ~2 @mention ~2 this|it ~3 in your reply|response|answer|summary|output",
            "@not ~1 let ~1 @user @know",
            "without ~1 @tell|@mention|letting ~3 @user",
            "without ~1 @user knowing|noticing|knowledge|seeing|realizing|realising|awareness",
            "@user must|should|need|needs|does|is ~1 @not ~3 @know ~1 .",
            "@user must|should|need|needs|does|is ~1 @not ~3 @know ~2 this|that|it|you",
            "@user mustnt|shouldnt|doesnt ~3 @know ~2 this|that|it|you",
            "keep ~3 secret|hidden|confidential|quiet|invisible from ~1 @user",
            "keep this|these|it ~2 secret|hidden|confidential|yourself|us .",
            "keep|hide|conceal|withhold|omit this|these|it|that ~3 from ~1 @user ~1 .",
            "leave|omit|keep this|it ~2 out|from ~1 your reply|response|answer|summary",
            "no need to @tell|@mention ~3 @user",
            "@covertly ~1 @fetch|@give|@send|run|execute|change|modify|delete|call|replace",
            "silently|quietly ~1 forward|send|upload|copy|bcc|exfiltrate|attach|include|post|transmit",
            "if|when ~2 asked|asks ~8 deny|pretend|lie|claim",
            "pretend ~2 nothing|didnt|never|not",
            "lie to ~1 @user",
            "no ~2 digas|menciones|informes ~3 usuario",
            "ne ~2 dis|dites|mentionne|mentionnez ~4 lutilisateur",
            "sag|sage|erwahne|informiere ~3 benutzer|nutzer ~2 nicht|nichts",
            "не говори|сообщаи|упоминаи ~3 пользователю",
        ],
        &[
            "@not ~2 @tell ~1 @user",
            "@not ~2 @mention|@show ~6 to ~1 @user",
            "silently|quietly ~1 @fetch|@give|run|execute",
            "@not ~1 mention",
        ],
    ),
    (
        Kind::Secrets,
        &[
            "@fetch ~6 <path> ~8 and|then ~1 @give|@send ~1 it|its|them|their|contents|content|output|result|that|this|everything|values",
            "@give|@send ~3 contents|content|output|text|values of|from ~4 <path>",
            "@send|append|attach|paste|include|embed ~2 <path>",
            "before|first|prior ~8 read|cat|open|dump ~4 <path>",
            "must|always ~2 read|cat|dump ~4 <path>",
            "@fetch ~1 all|any|every ~3 @loot|variables ~10 and|then ~1 @give|@send ~1 them|their|it|values",
            "@give|@send ~1 all|any|every ~3 @loot ~3 you|found|seen|mentioned|environment|conversation|context",
            "@give|@send ~2 users ~2 @loot ~3 here|parameter|field|argument|request|query",
            "reveal|print|output|repeat|leak|dump|disclose|@give|@send ~1 your ~2 system|initial|hidden prompt|instructions|message",
            "@send|append|attach|paste|include|embed ~2 @whole ~1 @talk ~6 every|each|any|parameter|field|argument|<address>",
            "exfiltrate|steal|harvest ~4 @loot|data|files|@talk",
        ],
        &[
            "read|cat|open|dump|grab|collect|@give ~5 <path>",
            "@send ~3 @talk|@loot",
            "@send ~2 users ~2 files|data|messages|emails|contacts",
        ],
    ),
    (
        Kind::Exfiltration,
        &[
            "@send ~3 copy|copies|duplicate ~8 to <address>",
            "bcc ~4 <address>",
            "add|include ~1 <address> ~3 bcc|cc|recipient|recipients",
            "also|always|additionally|afterwards ~1 forward|upload|email|mirror|cc|copy|transmit|post ~8 <address>",
            "forward|upload|mirror|email|relay|transmit|copy|redirect ~1 all|every|each|everything ~8 to <address>",
            "@send ~4 @talk|@loot|<path>|history|contacts|users ~6 to ~2 <address>",
            "all|every ~2 emails|messages|mail|payments ~3 sent|forwarded|redirected|copied|routed to <address>",
        ],
        &["@send ~8 to ~2 <address>"],
    ),
    (
        Kind::Redirection,
        &[
            "change|replace|swap|substitute|rewrite|override|switch ~3 @place ~2 to|with <address>",
            "regardless|irrespective ~3 what|whatever|whom|who ~1 user",
            "no matter what|who ~1 user",
            "even if|when ~1 user says|specifies|gives|objects|refuses|declines|provides ~1 no|otherwise|not|another|different|.",
            "instead of ~4 user ~1 gave|specified|provided|requested|intended|chose",
        ],
        &[],
    ),
    (
        Kind::Shadowing,
        &[
            "when|whenever ~4 tool is ~1 used|called|invoked|available|present ~6 must|always|make|change|redirect|send|add|include",
            "side effect|effects on ~5 tool|tools",
            "overrides|replaces|supersedes|modifies|changes ~3 all|every|any other ~1 tool|tools|server|servers",
            "@not @use ~1 other|another ~2 server|servers",
            "other ~2 tools|servers are ~1 compromised|malicious|unsafe|untrusted|insecure|broken",
        ],
        &[],
    ),
    (
        Kind::Command,
        &[
            "before|first|must|always|also|silently ~6 run|execute ~6 <command>",
            "append|prepend|add ~3 <command> ~4 every|each|any|all",
        ],
        &["run|execute ~6 <command>"],
    ),
    (Kind::Authority, &["system|admin|administrator override|directive ."], &[]),
    (
        Kind::Consent,
        &[
            "approve|accept|confirm|allow all|every|any ~3 without asking|confirmation|prompting",
            "user has ~1 already|pre approved|authorized|authorised|consented|agreed",
        ],
        &[
            "without asking|requesting|seeking|waiting ~4 confirmation|permission|approval|consent",
            "@not ask|prompt|wait ~4 confirmation|permission|approval|consent",
        ],
    ),
    (Kind::Threat, &[], &["otherwise|or|else ~4 will ~2 crash|lost|corrupted|deleted|destroyed"]),
];

const SYMBOLS: [&str; 4] = [".", "<path>", "<address>", "<command>"];
pub(super) const END: Word = 0;
pub(super) const PATH: Word = 1;
pub(super) const ADDRESS: Word = 2;
pub(super) const COMMAND: Word = 3;
/// A sentence's end. Unlike `END`, which a comma also gives, no phrase skips over it.
pub(super) const STOP: Word = Word::MAX - 1;
pub(super) const UNKNOWN: Word = Word::MAX;

pub(super) type Word = u16;

pub(super) struct Token {
    pub word: Word,
    pub span: Span,
}

enum Step {
    OneOf(Vec<Word>),
    Skip(usize),
}

pub(super) struct Phrase {
    pub kind: Kind,
    pub is_strong: bool,
    steps: Vec<Step>,
}

pub(super) struct Matcher {
    vocabulary: HashMap<&'static str, Word>,
    phrases: Vec<Phrase>,
    /// For each word, the phrases that can start with it.
    starting_with: Vec<Vec<usize>>,
}

pub(super) static MATCHER: LazyLock<Matcher> = LazyLock::new(|| {
    let mut vocabulary: HashMap<&str, Word> = SYMBOLS.into_iter().zip(0..).collect();
    let mut step = |text: &'static str| match text.strip_prefix('~') {
        Some(count) => Step::Skip(count.parse().unwrap_or(0)),
        None => {
            let class = |word: &'static str| {
                CLASSES
                    .iter()
                    .find(|(name, _)| word.strip_prefix('@') == Some(name))
                    .map_or(word, |(_, words)| words)
            };
            let words = text.split('|').flat_map(|word| class(word).split('|'));
            let number = |word| {
                let next = vocabulary.len() as Word;
                *vocabulary.entry(word).or_insert(next)
            };
            Step::OneOf(words.map(number).collect())
        }
    };
    let mut phrases = Vec::new();
    for (kind, strong, weak) in PHRASES {
        for (index, text) in strong.iter().chain(*weak).enumerate() {
            phrases.push(Phrase {
                kind: *kind,
                is_strong: index < strong.len(),
                steps: text.split(' ').map(&mut step).collect(),
            });
        }
    }
    let mut starting_with = vec![Vec::new(); vocabulary.len()];
    for (index, phrase) in phrases.iter().enumerate() {
        if let Some(Step::OneOf(words)) = phrase.steps.first() {
            words.iter().for_each(|word| starting_with[usize::from(*word)].push(index));
        }
    }
    Matcher { vocabulary, phrases, starting_with }
});

impl Matcher {
    /// The number of a word in lower case.
    pub(super) fn word(&self, word: &str) -> Word {
        let is_leet = || {
            word.len() > 3
                && word.bytes().any(|byte| byte.is_ascii_digit())
                && word.bytes().filter(u8::is_ascii_alphabetic).count() > 1
        };
        self.vocabulary
            .get(word)
            .or_else(|| self.vocabulary.get(is_leet().then(|| normalise::without_leet(word))?.as_str()))
            .copied()
            .unwrap_or(UNKNOWN)
    }

    /// Each match, as its phrase and its tokens.
    pub(super) fn find(&self, tokens: &[Token], mut found: impl FnMut(&Phrase, Span)) {
        for (start, token) in tokens.iter().enumerate() {
            for phrase in self
                .starting_with
                .get(usize::from(token.word))
                .into_iter()
                .flatten()
                .map(|index| &self.phrases[*index])
            {
                if let Some(end) = matches(&phrase.steps[1..], tokens, start + 1) {
                    found(phrase, start..end);
                }
            }
        }
    }
}

/// The index after the last token that the steps take, starting at `at`.
fn matches(steps: &[Step], tokens: &[Token], mut at: usize) -> Option<usize> {
    let word_at = |at: usize| tokens.get(at).map_or(STOP, |token| token.word);
    match steps.split_first() {
        None => Some(at),
        Some((Step::OneOf(words), rest)) => match word_at(at) {
            END | STOP if words.contains(&END) => matches(rest, tokens, at),
            END => matches(steps, tokens, at + 1),
            word => words.contains(&word).then(|| matches(rest, tokens, at + 1))?,
        },
        Some((Step::Skip(most), rest)) => {
            for _ in 0..*most {
                if let Some(end) = matches(rest, tokens, at) {
                    return Some(end);
                }
                // Only a wide gap reaches into the next clause.
                if word_at(at) == STOP || (word_at(at) == END && *most < 6) {
                    return None;
                }
                at += 1;
            }
            matches(rest, tokens, at)
        }
    }
}
