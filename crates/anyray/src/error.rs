use crate::Fault;

/// Why a structure could not be made, built or traced.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device failed or is too small.
    #[error(transparent)]
    Gpu(#[from] anyray_gpu::Error),
    /// The builder's sort failed.
    #[error(transparent)]
    Sort(#[from] anyray_sort::Error),
    /// A shader is invalid, or its ray queries cannot be lowered.
    #[error(transparent)]
    Shader(#[from] anyray_lower::Error),
    /// The hardware path was forced on a device without it.
    #[error(
        "the hardware path needs a device with the feature EXPERIMENTAL_RAY_QUERY or EXPERIMENTAL_RAY_TRACING_PIPELINES"
    )]
    NoHardware,
    /// A context on the hardware path was asked for something that wgpu lacks.
    #[error("the hardware path has no {0}; make the context with `path: Some(Path::Software)`")]
    NeedsSoftware(&'static str),
    /// The heap has no room for another structure.
    #[error(
        "the scene needs {needed} bytes of acceleration structures, past the limit of {limit} bytes in the heap's \
         {bindings} storage binding(s); {}",
        if .bindings < .most_bindings { "`ContextOptions::heap_bindings` adds more" } else { "this device allows no more" }
    )]
    HeapFull {
        /// The bytes that would fit the new structure after the last one in use.
        needed: u64,
        /// The heap's largest size.
        limit: u64,
        /// The number of bindings that the context was made with.
        bindings: u32,
        /// The most that a context on this device can have.
        most_bindings: u32,
    },
    /// A count or a value is past what anyray or the structure's descriptor allows.
    #[error("{what} is {value}, past the limit of {limit}")]
    OverLimit {
        /// What was counted.
        what: &'static str,
        /// The value given.
        value: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// A finite coordinate is too large to trace.
    #[error("{what} has the coordinate {value:e}, past the limit of {:e}", crate::MAX_COORDINATE)]
    OutOfRange {
        /// The mesh or instance.
        what: String,
        /// The coordinate.
        value: f32,
    },
    /// An index names a mesh, an instance or a world that the scene does not have.
    #[error("there is no {what} {index}: the scene has {count}")]
    NoSuch {
        /// What was named.
        what: &'static str,
        /// The index.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// A list is not as long as what it goes with.
    #[error("expected {needed} {what}, not {given}")]
    WrongLength {
        /// What it lists.
        what: &'static str,
        /// Its length.
        given: usize,
        /// The length that it needs.
        needed: usize,
    },
    /// A scene was cast at between a change and its commit.
    #[error("the scene has changes that are not committed")]
    Uncommitted,
    /// The caller stopped a cast.
    #[error("the cast was interrupted")]
    Interrupted,
    /// The host has too little memory for a cast's results.
    #[error("there is not enough memory for {rows} hits")]
    OutOfMemory {
        /// The number of hits.
        rows: usize,
    },
    /// A buffer ends before the data that it should hold.
    #[error("the {buffer} buffer has {size} bytes but needs {needed}")]
    ShortBuffer {
        /// The buffer's role.
        buffer: &'static str,
        /// Its size, or that of its slice.
        size: u64,
        /// The size that it needs.
        needed: u64,
    },
    /// A buffer was created without a usage that anyray needs.
    #[error("the {buffer} buffer needs the usage {}", .usage.iter_names().map(|(name, _)| name).collect::<String>())]
    MissingUsage {
        /// The buffer's role.
        buffer: &'static str,
        /// The usage to add.
        usage: wgpu::BufferUsages,
    },
    /// An offset or a stride is not a multiple of what it must be.
    #[error("{what} is {value}, which is not a multiple of {alignment}")]
    Misaligned {
        /// The offset or stride.
        what: &'static str,
        /// Its value.
        value: u64,
        /// What it must be a multiple of.
        alignment: u64,
    },
    /// Positions cannot be read in this format.
    #[error("{0:?} is not a position format: use f32, f16, snorm or unorm with two or more components, in RGBA order")]
    VertexFormat(wgpu::VertexFormat),
    /// A call contradicts itself or the descriptor that a structure was created with.
    #[error("{0}")]
    Mismatch(&'static str),
    /// A structure was created without the flag that an operation needs.
    #[error("a structure that is {operation} needs the flag {}", .flag.iter_names().map(|(name, _)| name).collect::<String>())]
    MissingFlag {
        /// What was to be done to it.
        operation: &'static str,
        /// The flag to add.
        flag: wgpu::AccelerationStructureFlags,
    },
    /// A refit has another number of primitives or instances than the last build.
    #[error(
        "a refit has {given} primitives or instances where the last build had {built}; build the structure instead"
    )]
    RefitCount {
        /// The refit's number.
        given: u32,
        /// The build's.
        built: u32,
    },
    /// A structure was used before it was built.
    #[error("the {0} has not been built")]
    Unbuilt(&'static str),
    /// A structure was read back or compacted before its build was submitted.
    #[error("the encoder that builds the {0} has not been submitted")]
    Unsubmitted(&'static str),
    /// A top level holds bounds of a bottom level that has been built again since.
    #[error("a Blas was built after the Tlas that holds it; build the Tlas again")]
    StaleTlas,
    /// A structure belongs to another context.
    #[error("the structure belongs to another context")]
    WrongContext,
    /// A stage of a lowered pipeline called `traceRay` too deep. That call left its payload as it was.
    #[error("traceRay was nested deeper than the pipeline's max_recursion_depth of {0}")]
    RecursionTooDeep(u32),
    /// A ray of a lowered pipeline hit an instance that has no hit group. No stage ran for that hit.
    #[error("a ray hit an instance whose intersection index is past the pipeline's {0} hit group(s)")]
    NoHitGroup(usize),
    /// A built structure breaks one of the format's rules.
    #[error("the structure is invalid: {0}")]
    Invalid(#[from] Fault),
}

impl Error {
    pub(crate) fn check_limit(what: &'static str, value: impl Into<u64>, limit: impl Into<u64>) -> Result<(), Self> {
        let (value, limit) = (value.into(), limit.into());
        if value > limit { Err(Self::OverLimit { what, value, limit }) } else { Ok(()) }
    }

    pub(crate) fn check_length(what: &'static str, given: usize, needed: usize) -> Result<(), Self> {
        if given == needed { Ok(()) } else { Err(Self::WrongLength { what, given, needed }) }
    }

    pub(crate) fn index<'a, T>(what: &'static str, list: &'a [T], index: usize) -> Result<&'a T, Self> {
        let Some(item) = list.get(index) else { return Err(Self::NoSuch { what, index, count: list.len() }) };
        Ok(item)
    }

    /// The builder would drop a finite coordinate that is too large, which must not pass unnoticed.
    pub(crate) fn check_range<T: Copy + Into<f64>>(values: &[T], what: impl FnOnce() -> String) -> Result<(), Self> {
        let too_large = f64::from(crate::MAX_COORDINATE)..f64::INFINITY;
        match values.iter().map(|&value| value.into()).find(|value| too_large.contains(&value.abs())) {
            Some(value) => Err(Self::OutOfRange { what: what(), value: value as f32 }),
            None => Ok(()),
        }
    }

    pub(crate) fn check_flag(
        operation: &'static str,
        flags: wgpu::AccelerationStructureFlags,
        flag: wgpu::AccelerationStructureFlags,
    ) -> Result<(), Self> {
        if flags.contains(flag) { Ok(()) } else { Err(Self::MissingFlag { operation, flag }) }
    }

    pub(crate) fn check_refit(given: u32, built: u32) -> Result<(), Self> {
        if given == built { Ok(()) } else { Err(Self::RefitCount { given, built }) }
    }

    pub(crate) fn check_alignment(what: &'static str, value: u64, alignment: u64) -> Result<(), Self> {
        if value.is_multiple_of(alignment) { Ok(()) } else { Err(Self::Misaligned { what, value, alignment }) }
    }

    /// Checks that a shader can read or write `needed` bytes of `buffer`, of which it has `size`.
    pub(crate) fn check_storage(role: &'static str, buffer: &wgpu::Buffer, size: u64, needed: u64) -> Result<(), Self> {
        Self::check_usage(role, buffer, wgpu::BufferUsages::STORAGE)?;
        Self::check_size(role, size, needed)
    }

    pub(crate) fn check_usage(
        role: &'static str,
        buffer: &wgpu::Buffer,
        usage: wgpu::BufferUsages,
    ) -> Result<(), Self> {
        if buffer.usage().contains(usage) { Ok(()) } else { Err(Self::MissingUsage { buffer: role, usage }) }
    }

    pub(crate) fn check_size(role: &'static str, size: u64, needed: u64) -> Result<(), Self> {
        if size < needed { Err(Self::ShortBuffer { buffer: role, size, needed }) } else { Ok(()) }
    }
}
