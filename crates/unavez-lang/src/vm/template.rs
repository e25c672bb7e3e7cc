//! Puts values into strings: f-strings, `str.format` and `%`.

use super::Machine;
use super::args::Args;
use crate::value::{Exc, FormatSpec, Heap, Kind, Res, Text, Value, has_mark, refuse, throw, truncate};

impl Machine<'_> {
    /// `str(value)`, or `repr(value)` with the conversion `r`.
    pub(super) fn stringify(&mut self, value: Value, conversion: Option<char>) -> Res<String> {
        if !self.heap.sorts_for_certain() && value.kind().is_some() {
            for table in self.heap.objects_in([value]) {
                if table.kind().is_some_and(Kind::is_table) {
                    let places = self.places(table, true)?;
                    self.heap.arranged.insert(table.id(), places);
                }
            }
        }
        let text =
            if conversion == Some('r') { self.printer().repr(value) } else { self.printer().str(value) };
        self.heap.arranged.clear();
        text
    }

    fn formatted(&mut self, value: Value, conversion: Option<char>, spec: &str) -> Res<String> {
        if spec.is_empty() {
            return self.stringify(value, conversion);
        }
        match (value, conversion) {
            (Value::Int(_) | Value::Bool(_), None) => {
                FormatSpec::parse(spec, value.type_name())?.number(value.int()?)
            }
            (Value::Float(x), None) => FormatSpec::parse(spec, "float")?.float(x.get()),
            (Value::Str(_) | Value::Opaque(_), _) | (_, Some(_)) => {
                padded(&FormatSpec::parse(spec, "str")?, &self.stringify(value, conversion)?)
            }
            _ => Err(throw(
                Exc::TypeError,
                format!("unsupported format string passed to {}.__format__", self.type_name(value)),
            )),
        }
    }

    pub(super) fn format_field(&mut self, value: Value, conversion: Option<char>, spec: Value) -> Res<Value> {
        let spec = self.keyword(spec).to_owned();
        if matches!(value, Value::Str(_)) && conversion != Some('r') && spec.is_empty() {
            return Ok(value);
        }
        let text = self.formatted(value, conversion, &spec)?;
        self.heap.string(&text)
    }

    /// Joins the top `count` strings.
    pub(super) fn concat(&mut self, count: usize) -> Res<Value> {
        self.heap.join(&self.stack[self.stack.len() - count..])
    }

    pub(super) fn percent_format(&mut self, template: Text, operand: Value) -> Res<Value> {
        let template = self.heap.str(template).to_owned();
        let values = if operand.is(Kind::Tuple) { self.heap.parts(operand).to_vec() } else { vec![operand] };
        let (mut values, mut out, mut rest) = (values.into_iter(), String::new(), template.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            out.push_str(before);
            if let Some(after) = after.strip_prefix('%') {
                out.push('%');
                rest = after;
                continue;
            }
            rest = after;
            let mut spec = FormatSpec::parse_percent(&mut rest)?;
            let value = values
                .next()
                .ok_or_else(|| throw(Exc::TypeError, "not enough arguments for format string"))?;
            out += &match spec.code.take_if(|code| matches!(code, 's' | 'r')) {
                None if spec.is_real() => spec.float(value.real()?)?,
                None => match (value, spec.code) {
                    (Value::Float(x), None | Some('d')) => spec.number(truncate(x.get())?.int()?)?,
                    _ => spec.number(value.int()?)?,
                },
                conversion => padded(&spec, &self.stringify(value, conversion)?)?,
            };
            Heap::check_length(out.len())?;
        }
        if values.next().is_some() && !matches!(operand.kind(), Some(Kind::Dict | Kind::List | Kind::Range)) {
            return Err(throw(Exc::TypeError, "not all arguments converted during string formatting"));
        }
        self.heap.string(&(out + rest))
    }

    /// `template.format(...)`
    pub(super) fn brace_format(&mut self, template: Text, args: &Args) -> Res<Value> {
        let template = self.heap.str(template).to_owned();
        let (mut out, mut rest) = (String::new(), template.as_str());
        let mut numbering = Numbering::default();
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = (&rest[at..=at], &rest[at + 1..]);
            out.push_str(&rest[..at]);
            if let Some(after) = after.strip_prefix(brace) {
                out.push_str(brace);
                rest = after;
                continue;
            }
            let single = || throw(Exc::ValueError, format!("Single '{brace}' encountered in format string"));
            let (field, after) = after.split_once('}').filter(|_| brace == "{").ok_or_else(single)?;
            out += &self.brace_field(field, args, &mut numbering)?;
            Heap::check_length(out.len())?;
            rest = after;
        }
        self.heap.string(&(out + rest))
    }

    fn brace_field(&mut self, field: &str, args: &Args, numbering: &mut Numbering) -> Res<String> {
        let (head, spec) = field.split_once(':').unwrap_or((field, ""));
        let (name, conversion) = head.split_once('!').map_or((head, None), |(name, how)| (name, Some(how)));
        if name.contains(['.', '[']) || field.contains('{') || !matches!(conversion, None | Some("r" | "s")) {
            return Err(refuse(
                "`format` supports only a name or a number, `!r` or `!s`, and a format",
                "use an f-string",
            ));
        }
        let value = if name.bytes().all(|byte| byte.is_ascii_digit()) {
            let at = numbering.index(name)?;
            let missing = format!("Replacement index {at} out of range for positional args tuple");
            *args.positional.get(at).ok_or_else(|| throw(Exc::IndexError, missing))?
        } else if let Some(at) = args.names.iter().position(|&given| self.keyword(given) == name) {
            args.named[at]
        } else {
            let key = self.heap.string(name)?;
            return self.key_error(key);
        };
        self.formatted(value, conversion.and_then(|how| how.chars().next()), spec)
    }
}

fn padded(spec: &FormatSpec, text: &str) -> Res<String> {
    if has_mark(text) && (spec.width > 0 || spec.precision.is_some()) {
        return Err(refuse(
            "an opaque value has no length, so it cannot be padded or cut",
            "remove the format",
        ));
    }
    spec.text(text)
}

/// How the fields of a template have been numbered so far.
#[derive(Default)]
struct Numbering {
    automatic: usize,
    manual: bool,
}

impl Numbering {
    fn index(&mut self, digits: &str) -> Res<usize> {
        self.manual |= !digits.is_empty();
        self.automatic += usize::from(digits.is_empty());
        match (self.manual, self.automatic) {
            (true, 0) => Ok(digits.parse().unwrap_or(usize::MAX)),
            (false, count) => Ok(count - 1),
            _ => Err(throw(Exc::ValueError, "cannot switch between automatic and manual field numbering")),
        }
    }
}
