//! Finding a message in the Fluent files. A file is parsed when the first of its messages is shown.

use std::{collections::BTreeSet, sync::OnceLock};

use fluent_bundle::{FluentArgs, FluentResource, concurrent::FluentBundle};
use fluent_syntax::ast::{Expression, InlineExpression, Pattern, PatternElement};

use crate::language::Language;

type Bundle = FluentBundle<FluentResource>;

/// One file in each language. Every code in it starts with its name and a hyphen.
struct Topic {
    name: &'static str,
    sources: [&'static str; Language::ALL.len()],
    bundles: [OnceLock<Bundle>; Language::ALL.len()],
}

macro_rules! topics {
    ($($name:literal),*) => {
        [$(Topic {
            name: $name,
            sources: [
                include_str!(concat!("../catalog/en/", $name, ".ftl")),
                include_str!(concat!("../catalog/zh/", $name, ".ftl")),
            ],
            bundles: [const { OnceLock::new() }; Language::ALL.len()],
        }),*]
    };
}

static TOPICS: [Topic; 20] = topics![
    "change",
    "cli",
    "config",
    "console",
    "feishu",
    "goal",
    "http",
    "mcp",
    "model",
    "project",
    "role",
    "run",
    "session",
    "setting",
    "slash",
    "store",
    "terminal",
    "text",
    "user",
    "workspace"
];

impl Topic {
    fn bundle(&self, language: Language) -> &Bundle {
        self.bundles[language as usize].get_or_init(|| {
            let source = self.sources[language as usize].to_owned();
            // A test finds the errors in these files. Here, the entries that can be read are enough.
            let resource = FluentResource::try_new(source).unwrap_or_else(|(read, _)| read);
            let mut bundle = Bundle::new_concurrent(language.tag().parse().into_iter().collect());
            // Terminals, models and searches would all see the isolation marks as characters.
            bundle.set_use_isolating(false);
            bundle.add_resource_overriding(resource);
            bundle
        })
    }
}

impl Language {
    /// All messages in this language as one Fluent file, for a front end that is not written in Rust.
    pub fn catalog(self) -> String {
        let sources = TOPICS.each_ref().map(|topic| topic.sources[self as usize]);
        sources.join("\n")
    }
}

/// The wording of one message in one language.
pub(crate) struct Wording {
    bundle: &'static Bundle,
    pattern: &'static Pattern<&'static str>,
}

impl Wording {
    /// Looks up a code, which is a message's id, or `id.attribute`.
    pub fn find(code: &str, language: Language) -> Option<Self> {
        let (topic, _) = code.split_once('-')?;
        let topic = TOPICS.iter().find(|known| known.name == topic)?;
        let bundle = topic.bundle(language);
        let pattern = match code.split_once('.') {
            Some((id, attribute)) => bundle.get_message(id)?.get_attribute(attribute)?.value(),
            None => bundle.get_message(code)?.value()?,
        };
        Some(Self { bundle, pattern })
    }

    /// The finished text, unless an argument that it needs is missing.
    pub fn format(&self, arguments: &FluentArgs<'_>) -> Option<String> {
        let mut errors = Vec::new();
        let text = self
            .bundle
            .format_pattern(self.pattern, Some(arguments), &mut errors);
        errors.is_empty().then(|| text.into_owned())
    }

    /// The names of the arguments that it uses.
    pub fn variables(&self) -> BTreeSet<&'static str> {
        variables(self.pattern)
    }
}

/// The names of the arguments that a pattern uses.
pub(crate) fn variables<'a>(pattern: &Pattern<&'a str>) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for element in &pattern.elements {
        let PatternElement::Placeable { expression } = element else {
            continue;
        };
        let (inline, variants) = match expression {
            Expression::Inline(inline) => (inline, &[][..]),
            Expression::Select { selector, variants } => (selector, &variants[..]),
        };
        if let InlineExpression::VariableReference { id } = inline {
            names.insert(id.name);
        }
        for variant in variants {
            names.extend(variables(&variant.value));
        }
    }
    names
}
