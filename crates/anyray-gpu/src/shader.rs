//! Composing WGSL from modules and constants.

use std::hash::{Hash, Hasher};

use crate::unroll::unroll;

/// A named piece of WGSL, and the modules whose declarations it uses. Two modules must not share a name.
///
/// Its loops must end: kernels are compiled without wgpu's guard against endless ones.
#[derive(Debug)]
pub struct Module {
    name: &'static str,
    imports: &'static [&'static Module],
    text: Text,
}

#[derive(Debug)]
enum Text {
    Written(&'static str),
    Generated(fn() -> String),
}

impl Module {
    /// A module with the given text. Its name labels the kernels made from it, in timings and in debuggers.
    pub const fn new(name: &'static str, imports: &'static [&'static Module], text: &'static str) -> Self {
        Self { name, imports, text: Text::Written(text) }
    }

    /// A module whose text a function writes, as those of [`wgsl_struct!`](crate::wgsl_struct) are.
    pub const fn generated(name: &'static str, imports: &'static [&'static Module], text: fn() -> String) -> Self {
        Self { name, imports, text: Text::Generated(text) }
    }

    fn append_to(&'static self, source: &mut String, included: &mut Vec<&'static Module>) {
        if included.contains(&self) {
            return;
        }
        included.push(self);
        for import in self.imports {
            import.append_to(source, included);
        }
        match self.text {
            Text::Written(text) => source.push_str(text),
            Text::Generated(text) => source.push_str(&text()),
        }
        source.push('\n');
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Module {}

impl Hash for Module {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A value that can be written as a WGSL literal of the same type.
pub trait WgslLiteral {
    /// The literal.
    fn literal(&self) -> String;
}

macro_rules! literals {
    ($($type:ty => $format:literal),*) => {$(
        impl WgslLiteral for $type {
            fn literal(&self) -> String {
                format!($format, self)
            }
        }
    )*};
}
literals!(bool => "{}", u32 => "{}u", i32 => "i32({})", f32 => "{:e}f");

/// The recipe for a shader: a main module, the variants chosen for it, and the constants that specialise it.
///
/// It is cheap to make, and is the key under which a [`Gpu`](crate::Gpu) keeps the compiled kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    modules: Vec<&'static Module>,
    declarations: Vec<String>,
    unrolled: Vec<(&'static str, u32)>,
    f16: bool,
    subgroups: bool,
}

impl Shader {
    /// A shader of `main` and all that it imports.
    pub fn new(main: &'static Module) -> Self {
        Self { modules: vec![main], declarations: Vec::new(), unrolled: Vec::new(), f16: false, subgroups: false }
    }

    /// Adds a module that is chosen at run time, such as one tier's version of a function.
    #[must_use]
    pub fn with(mut self, module: &'static Module) -> Self {
        self.modules.push(module);
        self
    }

    /// Adds `const name = value;`.
    #[must_use]
    pub fn constant(self, name: &str, value: impl WgslLiteral) -> Self {
        self.declare(format!("const {name} = {};", value.literal()))
    }

    /// Adds `const name = count;`, and writes out every loop of the form `for (var i = 0u; i < name; i++) {…}`, which
    /// keeps the arrays that it indexes in registers. It may start at any literal, and must not `break` or `continue`.
    #[must_use]
    pub fn unrolled(mut self, name: &'static str, count: u32) -> Self {
        self.unrolled.push((name, count));
        self.constant(name, count)
    }

    /// Adds module-scope WGSL that is written at run time, such as an alias or a binding.
    #[must_use]
    pub fn declare(mut self, declaration: impl Into<String>) -> Self {
        self.declarations.push(declaration.into());
        self
    }

    /// Says whether the shader uses `f16`.
    #[must_use]
    pub fn f16(self, f16: bool) -> Self {
        Self { f16, ..self }
    }

    /// Says whether the shader uses subgroup operations.
    #[must_use]
    pub fn subgroups(self, subgroups: bool) -> Self {
        Self { subgroups, ..self }
    }

    /// The main module's name.
    pub fn name(&self) -> &'static str {
        self.modules[0].name
    }

    /// The whole WGSL text, with each module once.
    pub fn source(&self) -> String {
        let mut source = String::new();
        if self.f16 {
            source.push_str("enable f16;\n");
        }
        // Browsers require this directive and naga rejects it.
        if self.subgroups && cfg!(target_arch = "wasm32") {
            source.push_str("enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n");
        }
        for declaration in &self.declarations {
            source.push_str(declaration);
            source.push('\n');
        }
        let mut included = Vec::new();
        for module in &self.modules {
            module.append_to(&mut source, &mut included);
        }
        self.unrolled.iter().fold(source, |source, (bound, end)| unroll(&source, bound, *end))
    }
}
