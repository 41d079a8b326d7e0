//! Structs and constants that are declared once, for both Rust and WGSL.

/// A Rust type that has a WGSL twin of the same size.
pub trait WgslType: bytemuck::Pod {
    /// The twin's name.
    const NAME: &'static str;
    /// The twin's alignment in bytes.
    const ALIGN: usize;
}

macro_rules! twins {
    ($($type:ty => $name:literal, $align:literal;)*) => {$(
        impl WgslType for $type {
            const NAME: &'static str = $name;
            const ALIGN: usize = $align;
        }
    )*};
}
twins! {
    u32 => "u32", 4; [u32; 2] => "vec2u", 8; [u32; 3] => "vec3u", 16; [u32; 4] => "vec4u", 16;
    i32 => "i32", 4; [i32; 2] => "vec2i", 8; [i32; 3] => "vec3i", 16; [i32; 4] => "vec4i", 16;
    f32 => "f32", 4; [f32; 2] => "vec2f", 8; [f32; 3] => "vec3f", 16; [f32; 4] => "vec4f", 16;
    [[f32; 4]; 3] => "mat3x4f", 16; [[f32; 4]; 4] => "mat4x4f", 16;
}

/// Declares a plain-data struct, and its WGSL twin as the module `Name::WGSL`.
///
/// Arrays of two to four scalars become vectors. It fails to compile unless both languages give every field the same
/// offset and the struct the same size, so padding is always spelled out. The calling crate must depend on `bytemuck`.
///
/// ```
/// anyray_gpu::wgsl_struct! {
///     struct Sphere {
///         centre: [f32; 3],
///         radius: f32,
///     }
/// }
/// assert!(anyray_gpu::Shader::new(Sphere::WGSL).source().contains("centre: vec3f"));
/// ```
///
/// ```compile_fail,E0080
/// anyray_gpu::wgsl_struct! {
///     struct Misaligned {
///         radius: f32,
///         centre: [f32; 3],
///     }
/// }
/// ```
#[macro_export]
macro_rules! wgsl_struct {
    ($($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty),* $(,)?
    })+) => {$(
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        $vis struct $name {
            $($(#[$field_meta])* $field_vis $field: $type),*
        }

        impl $name {
            /// The WGSL declaration of this struct.
            $vis const WGSL: &'static $crate::Module =
                &$crate::Module::generated(concat!(module_path!(), "::", stringify!($name)), &[], || {
                    let fields = [$(format!("    {}: {},\n", stringify!($field), <$type as $crate::WgslType>::NAME)),*];
                    format!("struct {} {{\n{}}}\n", stringify!($name), fields.concat())
                });
        }

        const _: () = {$(
            let align = <$type as $crate::WgslType>::ALIGN;
            assert!(
                ::core::mem::offset_of!($name, $field).is_multiple_of(align) && size_of::<$name>().is_multiple_of(align),
                concat!("WGSL would pad around ", stringify!($name), ".", stringify!($field)),
            );
        )*};
    )+};
}

/// Declares constants, and a module that holds their WGSL twins.
///
/// ```
/// anyray_gpu::wgsl_consts! {
///     static SIZES;
///     const TILE: u32 = 256;
/// }
/// assert!(anyray_gpu::Shader::new(&SIZES).source().contains(&format!("const TILE = {TILE}u;")));
/// ```
#[macro_export]
macro_rules! wgsl_consts {
    ($(#[$module_meta:meta])* $module_vis:vis static $module:ident;
     $($(#[$meta:meta])* $vis:vis const $name:ident: $type:ty = $value:expr;)+) => {
        $($(#[$meta])* $vis const $name: $type = $value;)+

        $(#[$module_meta])*
        $module_vis static $module: $crate::Module =
            $crate::Module::generated(concat!(module_path!(), "::", stringify!($module)), &[], || {
                [$(format!("const {} = {};\n", stringify!($name), $crate::WgslLiteral::literal(&$name))),+].concat()
            });
    };
}
