//! Compiles a syntax tree to bytecode, and refuses what is outside the subset.

mod call;
mod code;
mod collection;
mod define;
mod expr;
mod flow;
mod liveness;
mod order;
mod protect;
mod refusals;
mod scope;
mod stmt;

pub use code::{Code, Op, Place, Slot, Unit};
pub use order::Depths;
pub use refusals::invisible;
pub use scope::{Namespace, bound_names};

use foldhash::{HashMap, HashSet};
use ruff_python_ast::Stmt;
use ruff_text_size::{Ranged, TextRange};
use unavez_engine::ModelError;

use self::code::{Note, Target};
use self::order::Visibility;
use self::scope::Function;
use crate::limits;
use crate::load::Setting;
use crate::value::{Heap, Res, Value};

/// What a file is compiled against.
pub struct Surroundings<'a> {
    pub file: u32,
    /// The names that need no import.
    pub built_ins: &'a HashMap<String, Value>,
    /// The value of each imported name, by its place in the `import` statement.
    pub imports: &'a HashMap<TextRange, Value>,
    pub settings: &'a [Setting],
    /// Whether `expect` lines are compiled. Otherwise they are not even looked at.
    pub expectations: bool,
    /// Whether this is `intrinsics.once`.
    pub intrinsic: bool,
}

pub struct Compiler<'a> {
    unit: &'a mut Unit,
    heap: &'a mut Heap<'static>,
    globals: &'a mut Vec<Value>,
    around: Surroundings<'a>,
    namespace: Namespace,
    /// The top level, then each function around the code that is being compiled.
    functions: Vec<Function<'a>>,
    /// The `class` statement that is being compiled.
    class: Option<u32>,
    /// How many blocks are being compiled. Copies of `finally` blocks make it more than the file shows.
    depth: usize,
    /// Set in a call of `assume_no` or `expect`, whose strings do not make kinds of fault.
    naming_faults: bool,
    /// Set in the value of a `--set`, whose own ranges are in no file.
    borrowed_range: Option<TextRange>,
    /// The clauses of comprehensions whose order can matter.
    ordered: HashSet<TextRange>,
}

/// A compiled file.
pub struct Module {
    /// Its top level.
    pub code: usize,
    pub namespace: Namespace,
}

impl<'a> Compiler<'a> {
    pub fn new(
        unit: &'a mut Unit,
        heap: &'a mut Heap<'static>,
        globals: &'a mut Vec<Value>,
        around: Surroundings<'a>,
    ) -> Self {
        Self {
            unit,
            heap,
            globals,
            around,
            namespace: Namespace::default(),
            functions: Vec::new(),
            class: None,
            naming_faults: false,
            depth: 0,
            borrowed_range: None,
            ordered: HashSet::default(),
        }
    }

    pub fn module(mut self, body: &'a [Stmt]) -> Res<Module> {
        for name in bound_names(body) {
            self.define_global(name);
        }
        let Visibility { attributes, ordered, .. } = Visibility::of(body);
        self.ordered = ordered;
        self.open_function("the top level", TextRange::default());
        self.body(body)?;
        self.emit(Op::Finish, TextRange::default());
        let code = self.close_function() as usize;
        let built_in = self.is_built_in_file();
        attributes
            .into_iter()
            .for_each(|(name, depths)| self.unit.note_visible_order(name, built_in, depths));
        Ok(Module { code, namespace: self.namespace })
    }

    fn current(&mut self) -> &mut Function<'a> {
        self.functions.last_mut().expect("the top level is open")
    }

    fn is_built_in_file(&self) -> bool {
        self.unit.files[self.around.file as usize].source.built_in
    }

    fn at_top_level(&self) -> bool {
        self.functions.len() == 1
    }

    fn place(&self, at: impl Ranged) -> Place {
        Place { file: self.around.file, range: self.borrowed_range.unwrap_or(at.range()) }
    }

    fn emit(&mut self, op: Op, at: impl Ranged) {
        self.unit.instructions += 1;
        let range = self.place(at).range;
        let function = self.current();
        function.code.ops.push(op);
        function.code.notes.push(Note { range, region: function.region });
    }

    fn label(&mut self) -> Target {
        let labels = &mut self.current().labels;
        labels.push(0);
        labels.len() as Target - 1
    }

    /// Puts a label before the next instruction.
    fn bind(&mut self, label: Target) {
        let function = self.current();
        function.labels[label as usize] = function.code.ops.len() as Target;
    }

    fn text(&mut self, text: &str, at: impl Ranged) -> Res<()> {
        let value = self.string(text, &at)?;
        self.emit(Op::Const(value), at);
        Ok(())
    }

    fn string(&mut self, text: &str, at: impl Ranged) -> Res<Value> {
        if crate::value::has_mark(text) {
            return self.refuse(at, "characters from U+100000 on are reserved", "use another character");
        }
        if text.len() > limits::LENGTH {
            return self.refuse(
                at,
                format!("this string has more than {} bytes", limits::LENGTH),
                "shorten it",
            );
        }
        self.heap.string(text)
    }

    fn refuse<T>(&self, at: impl Ranged, message: impl Into<String>, help: impl Into<String>) -> Res<T> {
        self.fail(at, ModelError::new(message).help(help))
    }

    fn fail<T>(&self, at: impl Ranged, error: ModelError) -> Res<T> {
        Err(self.unit.locate(error, Some(self.place(at))).into())
    }
}
