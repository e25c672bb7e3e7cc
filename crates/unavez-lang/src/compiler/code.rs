//! Bytecode, and the tables that go with it.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::{CmpOp, Operator, UnaryOp};
use ruff_text_size::TextRange;
use unavez_engine::{ModelError, Site};

use super::liveness::{Live, Liveness};
use super::order::Depths;
use crate::load::File;
use crate::value::{Kind, Name, Value};

/// A variable of a function, named or hidden.
pub type Slot = u32;
/// An instruction's index; while a function is compiled, a label.
pub type Target = u32;

/// An instruction of a stack machine. Between statements the stack is empty: the state of loops and
/// handlers is in hidden variables, where liveness sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// Pushes a constant.
    Const(Value),
    /// Pushes a variable's value, or raises if it has none.
    Load(Slot),
    /// Pops a value into a variable.
    Store(Slot),
    /// Unbinds a variable, or raises if it has no value.
    Delete(Slot),
    /// Unbinds a variable of a comprehension that starts.
    Reset(Slot),
    /// `Load`, for a variable that a closure shares through a cell.
    LoadCell(Slot),
    /// `Store`, into the cell in that variable.
    StoreCell(Slot),
    /// `Delete`, which empties the cell in that variable.
    DeleteCell(Slot),
    /// `Reset`, which makes a new cell, so that earlier closures keep theirs.
    ResetCell(Slot),
    /// Pushes a top-level variable's value, or raises if it has none.
    LoadGlobal(u32),
    /// Pops a value into a top-level variable. Only the top level may.
    StoreGlobal(u32),
    /// Unbinds a top-level variable. Only the top level may.
    DeleteGlobal(u32),
    /// Drops the top value.
    Pop,
    /// Copies that many values.
    Dup(u32),
    /// Moves the top value under that many others.
    Bury(u32),
    /// Makes an object of that many values.
    Build(Kind, u32),
    /// Moves that many values into the list under them.
    Append(u32),
    /// Moves an iterable's items into the list under it.
    Extend,
    /// Moves a dict's keys and values into the list under it.
    ExtendPairs,
    /// Turns a list into another kind of collection.
    Convert(Kind),
    /// Replaces an iterable by that many items, the first on top. The one at `star` is a list of the rest.
    Unpack { count: u32, star: Option<u32> },
    /// Runs an iterator to its end, or for that many items, and leaves a list. Any other value stays.
    Drain(Option<u32>),
    /// Applies an operator to the top value.
    Unary(UnaryOp),
    /// `left, right`: applies an operator.
    Binary(Operator),
    /// `target, operand`: the same for `+=` and its like, which change a list, dict or set itself.
    InPlace(Operator),
    /// `left, right`: any comparison but `not in`.
    Compare(CmpOp),
    /// `container, key`: pushes the item or the slice.
    Index,
    /// `value, container, key`: sets it.
    StoreIndex,
    /// `container, key`: removes it.
    DeleteIndex,
    /// Replaces an object by its attribute, or by its method bound to it.
    Attr(Name),
    /// `value, service`: sets an attribute.
    StoreAttr(Name),
    /// `service`: removes an attribute.
    DeleteAttr(Name),
    /// `super().name`, in a method of that `class` statement.
    Super(u32, Name),
    /// `value, specification`, with `!r` or `!s`.
    Format(Option<char>),
    /// Joins that many strings.
    Concat(u32),
    /// Goes on at that instruction.
    Jump(Target),
    /// Pops a value, and jumps if it has this truth.
    JumpIf(bool, Target),
    /// Jumps if the value has this truth, and otherwise pops it.
    JumpOrPop(bool, Target),
    /// Makes an iterator. Unless `ordered`, the order of its items cannot matter.
    Iter { ordered: bool },
    /// Pushes the next item of the iterator in a variable, or jumps.
    Next(Slot, Target),
    /// `function`, then that many arguments.
    Call(u32),
    /// The same, then a tuple of the names of the last arguments.
    CallNamed(u32),
    /// `function`, a list of arguments, a list of names and values in turn.
    CallSpread,
    /// Makes a function of this code and the defaults on the stack.
    Closure(u32),
    /// `base, ordered, local`, then the members of that `class` statement.
    Class(u32),
    /// Ends a function with the top value as its result.
    Return,
    /// Falls off the end of a function.
    Finish,
    /// Suspends a generator, and hands the top value to the loop that drives it.
    Yield,
    /// Raises the top value: an exception, or a class of them.
    Raise,
    /// `exception, classes`: whether an `except` clause applies.
    Matches,
    /// An assertion has failed, with this message or `Unbound`.
    Fail,
    /// Calls the service's `__enter__`, if it has one.
    Enter,
    /// Marks the `with` block on the service in this variable as open.
    Guard(Slot),
    /// Closes that block: calls `__exit__` with the exception, or `None`.
    Exit(Slot),
    /// A statement of the user's code starts.
    Reach(u32),
    /// `original, replacement`: applies `--set` to that top-level variable. A `word` was not a literal.
    Override { global: u32, word: bool },
}

/// A stretch of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: u32,
    pub range: TextRange,
}

/// What is known about an instruction besides what it does.
#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub range: TextRange,
    /// The innermost region that it is in.
    pub region: Option<u32>,
}

/// Instructions whose exceptions go to one handler.
#[derive(Debug)]
pub struct Region {
    pub handler: Target,
    pub outer: Option<u32>,
    /// What its `except` clauses name: top-level variables, or `None` for what may be anything.
    pub catches: Vec<Option<u32>>,
}

/// A function's parameters are its first variables: the positional ones, the keyword-only ones, `*args`.
#[derive(Debug, Default)]
pub struct Signature {
    pub positional_only: usize,
    pub positional: usize,
    /// All but `*args`.
    pub named: usize,
    pub variadic: bool,
    /// The parameters that have a default, in the order of the function's row.
    pub defaults: Vec<Slot>,
}

/// A variable that a closure takes from the function around it.
#[derive(Clone, Copy, Debug)]
pub struct Capture {
    pub outer: Slot,
    pub inner: Slot,
}

/// A compiled function, generator or top level.
#[derive(Debug, Default)]
pub struct Code {
    pub index: usize,
    pub name: String,
    /// Its `def`.
    pub place: Place,
    /// The `class` statement that it is in.
    pub class: Option<u32>,
    pub is_generator: bool,
    /// Whether it is in `intrinsics.once`.
    pub is_intrinsic: bool,
    pub signature: Signature,
    /// The name of each variable; empty for a hidden one.
    pub variables: Vec<String>,
    /// Its own variables that closures share.
    pub cells: Vec<Slot>,
    pub captures: Vec<Capture>,
    pub ops: Vec<Op>,
    pub notes: Vec<Note>,
    pub regions: Vec<Region>,
    /// The kinds in its calls of `fault`.
    pub faults: Vec<String>,
    /// Whether it calls `fault` with anything but a literal.
    pub computes_faults: bool,
    /// In the user's code, each instruction that fetches a method for a call with at most two arguments by
    /// position, and the keywords of that call.
    pub(super) keywords: Vec<(usize, Vec<String>)>,
    /// The error if it is used as a predicate: one of its results counts as true whatever it holds.
    pub true_result: Option<ModelError>,
    pub(super) liveness: OnceLock<Liveness>,
}

impl Code {
    pub fn place_of(&self, pc: usize) -> Place {
        Place { file: self.place.file, range: self.notes[pc].range }
    }

    /// `map`, `filter`, `zip` and `enumerate` are no generators in CPython, so nothing ends them for good. Each
    /// is one loop over iterators that it has been given, and goes on by starting that loop again.
    pub fn starts_over(&self) -> bool {
        self.is_generator && self.is_intrinsic
    }

    /// The options that are given to the method which an instruction fetches: a third argument or a later one.
    /// `None` if they may be any.
    pub fn options_at(&self, pc: usize) -> Option<&[String]> {
        Some(&self.keywords[self.keywords.binary_search_by_key(&pc, |(at, _)| *at).ok()?].1)
    }

    pub fn is_jump_target(&self, pc: usize) -> bool {
        self.ops.iter().any(|op| matches!(*op, Op::Jump(to) | Op::JumpOrPop(_, to) if to as usize == pc))
    }

    /// The regions around an instruction, innermost first.
    pub fn regions_at(&self, pc: usize) -> impl Iterator<Item = &Region> {
        let region = |index: Option<u32>| index.map(|index| &self.regions[index as usize]);
        std::iter::successors(region(self.notes[pc].region), move |inner| region(inner.outer))
    }
}

/// A `class` statement.
#[derive(Debug, Default)]
pub struct ClassDef {
    pub name: String,
    /// Whether it is in the library.
    pub built_in: bool,
    /// Whether it has `@service`.
    pub decorated: bool,
    /// The name of each member, and whether it is an event.
    pub members: Vec<(Name, bool)>,
}

/// A statement of the user's, in a function.
#[derive(Debug)]
pub struct Statement {
    pub site: Site,
    pub code: usize,
}

/// All the compiled files of a model.
#[derive(Debug, Default)]
pub struct Unit {
    pub files: Vec<File>,
    pub codes: Vec<Code>,
    pub classes: Vec<ClassDef>,
    pub statements: Vec<Statement>,
    /// The name of each top-level variable.
    pub globals: Vec<String>,
    /// The string literals, any of which may be a kind of fault.
    pub strings: HashSet<String>,
    pub keep_dead_variables: bool,
    pub(super) instructions: usize,
    names: Vec<String>,
    name_index: HashMap<String, Name>,
    /// Where the order of dicts in an attribute can be seen, by the user's code and by built-in code.
    visible_order: HashMap<Name, [Depths; 2]>,
}

impl Unit {
    pub fn intern(&mut self, name: &str) -> Name {
        self.find_name(name).unwrap_or_else(|| {
            let interned = Name(self.names.len() as u32);
            self.names.push(name.to_owned());
            self.name_index.insert(name.to_owned(), interned);
            interned
        })
    }

    pub fn find_name(&self, name: &str) -> Option<Name> {
        self.name_index.get(name).copied()
    }

    pub fn name(&self, name: Name) -> &str {
        &self.names[name.0 as usize]
    }

    pub fn is_users(&self, code: &Code) -> bool {
        !self.files[code.place.file as usize].source.built_in
    }

    /// The functions in the user's files.
    pub fn users_functions(&self) -> impl Iterator<Item = &Code> {
        self.codes.iter().filter(|code| self.is_users(code) && !code.place.range.is_empty())
    }

    /// The variables that still matter to a function that is suspended before this instruction.
    pub fn live(&self, code: usize, pc: usize) -> Live<'_> {
        let code = &self.codes[code];
        if self.keep_dead_variables || pc == 0 {
            return Live::ALL;
        }
        code.liveness.get_or_init(|| Liveness::of(code, &self.codes)).after(pc - 1)
    }

    pub(super) fn note_visible_order(&mut self, attribute: &str, built_in: bool, depths: Depths) {
        if let Some(name) = self.find_name(attribute) {
            let known = &mut self.visible_order.entry(name).or_default()[usize::from(built_in)];
            *known = *known | depths;
        }
    }

    /// Where code can see the order of dicts in an attribute. Built-in code reads only those of a service
    /// that is `built_in`, or derives from one that is.
    pub fn visible_order(&self, attribute: Name, built_in: bool) -> Depths {
        match self.visible_order.get(&attribute).copied().unwrap_or_default() {
            _ if self.keep_dead_variables => Depths::ALL,
            [users, library] if built_in => users | library,
            [users, _] => users,
        }
    }

    pub fn site(&self, place: Place) -> Site {
        Site { file: place.file, line: self.files[place.file as usize].line(place.range.start()) }
    }

    /// Gives an error a place, unless it has one.
    pub fn locate(&self, mut error: ModelError, place: Option<Place>) -> ModelError {
        if let (None, Some(place)) = (error.site, place) {
            error.site = Some(self.site(place));
            error.span = Some(self.files[place.file as usize].span(place.range));
        }
        error
    }
}
