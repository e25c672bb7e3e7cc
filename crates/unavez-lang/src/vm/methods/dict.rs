//! The methods of dicts.

use crate::value::{Exc, Kind, Res, Value, throw};
use crate::vm::Machine;
use crate::vm::args::Args;

pub const METHODS: &[&str] = &[
    "get",
    "items",
    "pop",
    "values",
    "keys",
    "setdefault",
    "update",
    "clear",
    "copy",
    "fromkeys",
    "popitem",
];

impl Machine<'_> {
    pub(super) fn dict_method(&mut self, dict: Value, args: &Args) -> Res<Value> {
        if args.function == "fromkeys" {
            let [keys, value] = args.take(1)?;
            let entries: Vec<Value> = self
                .collect(keys, self.runs_for_user())?
                .into_iter()
                .flat_map(|key| [key, value.or(Value::None)])
                .collect();
            return self.new_dict(&entries);
        }
        let table = (Kind::Dict, dict.id());
        match args.function {
            "get" => args.take(1).and_then(|[key, default]| {
                Ok(self.heap.lookup(dict, key)?.unwrap_or(default.or(Value::None)))
            }),
            "keys" => args.take(0).and_then(|[]| self.heap.make(Kind::Keys, &[dict])),
            "values" => args.take(0).and_then(|[]| self.heap.make(Kind::Values, &[dict])),
            "items" => args.take(0).and_then(|[]| self.heap.make(Kind::Items, &[dict])),
            "copy" => args.take(0).and_then(|[]| self.heap.copy_dict(dict.id())),
            "clear" => args.take(0).and_then(|[]| self.heap.clear_dict(dict.id())).map(|()| Value::None),
            "update" => self.update_dict_with(dict, args).map(|()| Value::None),
            "pop" => {
                let [key, default] = args.take(1)?;
                match self.heap.remove(table, key)?.unwrap_or(default) {
                    Value::Unbound => self.key_error(key),
                    value => Ok(value),
                }
            }
            "setdefault" => {
                let [key, default] = args.take(1)?;
                let value = self.heap.lookup(dict, key)?.unwrap_or(default.or(Value::None));
                self.insert_entries(dict.id(), &[key, value]).map(|()| value)
            }
            _ => {
                let [] = args.take(0)?;
                let empty = || throw(Exc::KeyError, "popitem(): dictionary is empty");
                let key = self.end_key(dict, true)?.ok_or_else(empty)?;
                let value = self.heap.remove(table, key)?.unwrap_or(Value::None);
                self.heap.make(Kind::Tuple, &[key, value])
            }
        }
    }

    /// The first or the last key that a loop would visit.
    pub(super) fn end_key(&mut self, table: Value, last: bool) -> Res<Option<Value>> {
        let pick = |keys: &[Value], stride| {
            keys.get(if last { keys.len().wrapping_sub(stride) } else { 0 }).copied()
        };
        if let Some(at) = self.heap.newest(table.id()).filter(|_| last) {
            self.heap.spend(self.heap.parts(table).len() / 64)?;
            return Ok(Some(self.heap.parts(table)[at]));
        }
        if !self.heap.sorts_for_certain() {
            return Ok(pick(&self.collect(table, true)?, 1));
        }
        Ok(pick(self.heap.parts(table), table.kind().map_or(1, Kind::stride)))
    }

    /// `dict.update(source, **keywords)`
    pub(in crate::vm) fn update_dict_with(&mut self, dict: Value, args: &Args) -> Res<()> {
        let [source] = Args { names: &[], ..*args }.take(0)?;
        if source != Value::Unbound {
            self.update_dict(dict, source)?;
        }
        let mut keywords = args.names.iter().zip(args.named);
        keywords.try_for_each(|(&name, &value)| self.insert_entries(dict.id(), &[name, value]))
    }

    pub(in crate::vm) fn update_dict(&mut self, dict: Value, source: Value) -> Res<()> {
        self.heap.writable(dict.id())?;
        if source.is(Kind::Dict) {
            let entries = self.pairs(source)?;
            return self.insert_entries(dict.id(), &entries);
        }
        let mut entries = Vec::new();
        let gathered = self.gather_pairs(source, &mut entries);
        self.insert_entries(dict.id(), &entries).and(gathered)
    }

    fn gather_pairs(&mut self, source: Value, entries: &mut Vec<Value>) -> Res<()> {
        let ordered = !source.is(Kind::Items) || self.runs_for_user();
        for (at, item) in self.collect(source, ordered)?.into_iter().enumerate() {
            let pair = self.collect(item, true)?;
            if pair.len() != 2 {
                let message = format!(
                    "dictionary update sequence element #{at} has length {}; 2 is required",
                    pair.len()
                );
                return Err(throw(Exc::ValueError, message));
            }
            entries.extend(pair);
        }
        Ok(())
    }
}
