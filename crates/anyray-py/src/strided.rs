//! Reading a NumPy array where it lies, whatever its strides, as if it were broadcast to the shape of the rays.

use std::marker::PhantomData;

use half::f16;
use numpy::{
    Element, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods, dtype, npyffi::_PyArray_GET_ITEM_DATA,
};
use pyo3::{exceptions::PyValueError, prelude::*};

/// An array with `N` values for each ray: its last axis, unless `N` is 1.
pub struct Strided<'a, const N: usize> {
    data: *const u8,
    kind: Kind,
    /// The length and the stride in bytes of each axis, the innermost first. There is at least one.
    axes: Vec<(usize, isize)>,
    value_stride: isize,
    array: PhantomData<&'a ()>,
}

// SAFETY: The memory is only read, and the borrowed array keeps it alive.
#[expect(unsafe_code, reason = "threads read the array while the GIL is released, as NumPy's own functions do")]
unsafe impl<const N: usize> Sync for Strided<'_, N> {}

#[derive(Clone, Copy)]
enum Kind {
    F16,
    F32,
    F64,
    I64,
}

impl<'a, const N: usize> Strided<'a, N> {
    pub fn new(array: &'a Bound<'_, PyUntypedArray>, shape: &[usize]) -> PyResult<Self> {
        let mismatch = || PyValueError::new_err("an array does not match the rays");
        let mut own = array.shape().iter().copied().zip(array.strides().iter().copied()).rev();
        let value_stride = if N == 1 { 0 } else { own.next().filter(|axis| axis.0 == N).ok_or_else(mismatch)?.1 };
        let mut axes = vec![(1, 0)];
        for &length in shape.iter().rev() {
            let stride = match own.next() {
                Some((1, _)) | None => 0,
                Some((own_length, stride)) if own_length == length => stride,
                Some(_) => return Err(mismatch()),
            };
            // Joining axes makes the innermost run as long as it can be.
            match axes.last_mut() {
                Some(inner @ (1, _)) => *inner = (length, stride),
                Some(inner) if length == 1 || inner.0 as isize * inner.1 == stride => inner.0 *= length,
                _ => axes.push((length, stride)),
            }
        }
        let kind = Kind::of(array).filter(|_| own.next().is_none()).ok_or_else(mismatch)?;
        // SAFETY: The pointer is to a live array object, and the GIL is held.
        #[expect(unsafe_code, reason = "an untyped array has no safe way to its data")]
        let data = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast_const().cast() };
        Ok(Self { data, kind, axes, value_stride, array: PhantomData })
    }

    /// Calls `set` with each of `rays` and its values. The first is ray number `first`.
    pub fn read<R>(&self, first: usize, rays: &mut [R], set: impl Fn(&mut R, [f64; N])) {
        match self.kind {
            Kind::F16 => self.read_as(first, rays, f16::to_f64, set),
            Kind::F32 => self.read_as::<f32, _>(first, rays, f64::from, set),
            Kind::F64 => self.read_as(first, rays, |value| value, set),
            Kind::I64 => self.read_as(first, rays, |value: i64| value as f64, set),
        }
    }

    #[expect(unsafe_code, reason = "the strides are NumPy's")]
    fn read_as<T, R>(&self, first: usize, rays: &mut [R], widen: impl Fn(T) -> f64, set: impl Fn(&mut R, [f64; N])) {
        let (run_length, stride) = self.axes[0];
        let mut done = 0;
        while done < rays.len() {
            let (mut place, mut offset) = (first + done, 0);
            let run = (run_length - place % run_length).min(rays.len() - done);
            for &(length, stride) in &self.axes {
                (offset, place) = (offset + (place % length) as isize * stride, place / length);
            }
            for ray in &mut rays[done..done + run] {
                let at = |value: usize| self.data.wrapping_offset(offset + value as isize * self.value_stride);
                // SAFETY: Each axis's index is below its length, and the array's items are Ts.
                set(ray, std::array::from_fn(|value| widen(unsafe { at(value).cast::<T>().read_unaligned() })));
                offset += stride;
            }
            done += run;
        }
    }
}

impl Kind {
    fn of(array: &Bound<'_, PyUntypedArray>) -> Option<Self> {
        fn is<T: Element>(array: &Bound<'_, PyUntypedArray>, kind: Kind) -> Option<Kind> {
            array.dtype().is_equiv_to(&dtype::<T>(array.py())).then_some(kind)
        }
        is::<f32>(array, Self::F32)
            .or_else(|| is::<f64>(array, Self::F64))
            .or_else(|| is::<i64>(array, Self::I64))
            .or_else(|| is::<f16>(array, Self::F16))
    }
}
