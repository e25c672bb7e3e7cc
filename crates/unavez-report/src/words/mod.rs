//! All the prose, in both languages. Nothing in this folder decides anything about a run.
//!
//! Each phrase is a method of [`Lang`]. A translation that drops or invents an argument does not
//! compile.

use crate::style::Lang;

/// Defines `name(arguments) => "English", "Spanish";` as a method of [`Lang`].
macro_rules! phrases {
    ($($name:ident($($argument:ident),*) => $en:literal, $es:literal;)*) => {
        impl crate::style::Lang {
            $(pub(crate) fn $name(self, $($argument: impl std::fmt::Display),*) -> String {
                match self {
                    Self::En => std::fmt::format(format_args!($en, $($argument = $argument),*)),
                    Self::Es => std::fmt::format(format_args!($es, $($argument = $argument),*)),
                }
            })*
        }
    };
}

mod advice;
pub(crate) mod causes;
mod findings;
pub(crate) mod pictures;
mod steps;
mod terms;
mod time;
pub(crate) mod topics;
mod verdicts;
mod why;

/// A fixed text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Text {
    pub en: &'static str,
    pub es: &'static str,
}

/// Something that is counted.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Noun {
    Fault,
    Line,
    Operation,
    Request,
    State,
    Step,
    Way,
    Worker,
}

phrases! {
    both(first, last) => "{first} and {last}", "{first} y {last}";
    either(first, last) => "{first} or {last}", "{first} o {last}";
}

impl Lang {
    pub(crate) fn pick(self, text: Text) -> &'static str {
        match self {
            Self::En => text.en,
            Self::Es => text.es,
        }
    }

    /// `line` or `lines`.
    pub(crate) fn noun(self, noun: Noun, count: u64) -> &'static str {
        let (en, es) = match noun {
            Noun::Fault => (["fault", "faults"], ["falla", "fallas"]),
            Noun::Line => (["line", "lines"], ["línea", "líneas"]),
            Noun::Operation => (["operation", "operations"], ["operación", "operaciones"]),
            Noun::Request => (["request", "requests"], ["pedido", "pedidos"]),
            Noun::State => (["state", "states"], ["estado", "estados"]),
            Noun::Step => (["step", "steps"], ["paso", "pasos"]),
            Noun::Way => (["way", "ways"], ["forma", "formas"]),
            Noun::Worker => (["worker", "workers"], ["worker", "workers"]),
        };
        let form = usize::from(count != 1);
        self.pick(Text { en: en[form], es: es[form] })
    }

    /// `1 state` or `12,345 states`.
    pub(crate) fn count(self, count: u64, noun: Noun) -> String {
        let digits = count.to_string();
        let mut number = String::new();
        for (position, digit) in digits.chars().enumerate() {
            if position > 0 && (digits.len() - position).is_multiple_of(3) {
                number += self.pick(Text { en: ",", es: "." });
            }
            number.push(digit);
        }
        format!("{number} {}", self.noun(noun, count))
    }

    /// `a, b and c`.
    pub(crate) fn all_of(self, items: impl IntoIterator<Item = impl ToString>) -> String {
        join(items, |first, last| self.both(first, last))
    }

    /// `a, b or c`.
    pub(crate) fn one_of(self, items: impl IntoIterator<Item = impl ToString>) -> String {
        join(items, |first, last| self.either(first, last))
    }
}

fn join(items: impl IntoIterator<Item = impl ToString>, last: impl Fn(&str, &str) -> String) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., end] => last(&first.join(", "), end),
    }
}
