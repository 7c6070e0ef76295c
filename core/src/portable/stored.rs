//! The fixed-size form in which the fields of rows are hashed and saved.

use alloc::vec::Vec;

use super::Portable;
use crate::{Angle, Fix32, Fix64, Id, Row, Seat, Vec2};

#[cfg(target_endian = "big")]
compile_error!("columns are hashed as they lie in memory, which must be little-endian");

/// A [`Portable`] type of fixed size, fit for a column or a grid. `#[derive(Portable)]` supplies it for a `Copy` type
/// whose fields all have it.
///
/// The stored form is little-endian and has no padding. An enum or option is one byte for its variant, then that
/// variant's fields, then zeros up to the size of the largest.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a row or the cell of a grid",
    label = "has no fixed form that is the same on every target",
    note = "for a float use `Fix32` or `Fix64`; for `usize` or `isize` use `u32` or `i32`; for a pointer use an `Id`",
    note = "keep text, lists and maps in a `Value`, or in a `Map` keyed by the row's id",
    note = "for a type of your own add `#[derive(Clone, Copy, Portable)]`"
)]
pub trait Stored: Portable + Copy {
    /// The bytes that one value takes.
    const SIZE: usize;

    /// Writes all [`SIZE`](Self::SIZE) bytes of `out`.
    fn store(&self, out: &mut [u8]);

    /// The value whose stored form is exactly these [`SIZE`](Self::SIZE) bytes, if there is one.
    fn load(bytes: &[u8]) -> Option<Self>;

    /// The stored form of `items` without a copy, where it is how they lie in memory.
    #[doc(hidden)]
    fn as_stored(_items: &[Self]) -> Option<&[u8]> {
        None
    }

    /// Appends the values in `bytes`, whose length is a multiple of `SIZE`.
    #[doc(hidden)]
    fn load_many(bytes: &[u8], out: &mut Vec<Self>) -> Option<()> {
        bytes.chunks_exact(Self::SIZE).try_for_each(|item| Self::load(item).map(|value| out.push(value)))
    }
}

/// Types for which every bit pattern is a value, and memory is the stored form.
macro_rules! plain {
    ($($ty:ty $([$($generics:tt)*])?),*) => {$(
        impl $(<$($generics)*>)? Stored for $ty {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn store(&self, out: &mut [u8]) {
                out.copy_from_slice(bytemuck::bytes_of(self));
            }

            #[inline]
            fn load(bytes: &[u8]) -> Option<Self> {
                bytemuck::try_pod_read_unaligned(bytes).ok()
            }

            #[inline]
            fn as_stored(items: &[Self]) -> Option<&[u8]> {
                Some(bytemuck::cast_slice(items))
            }

            fn load_many(bytes: &[u8], out: &mut Vec<Self>) -> Option<()> {
                out.extend(bytes.chunks_exact(Self::SIZE).map(bytemuck::pod_read_unaligned::<Self>));
                Some(())
            }
        }
    )*};
}
plain!(u8, u16, u32, u64, i8, i16, i32, i64, Fix32, Fix64, Angle, Vec2, Seat, Id<R> [R: Row]);

impl Stored for bool {
    const SIZE: usize = 1;

    #[inline]
    fn store(&self, out: &mut [u8]) {
        out[0] = (*self).into();
    }

    #[inline]
    fn load(bytes: &[u8]) -> Option<Self> {
        matches!(bytes, [0 | 1]).then(|| bytes == [1])
    }

    #[inline]
    fn as_stored(items: &[Self]) -> Option<&[u8]> {
        Some(bytemuck::cast_slice(items))
    }
}

impl<T: Stored> Stored for Option<T> {
    const SIZE: usize = 1 + T::SIZE;

    #[inline]
    fn store(&self, mut out: &mut [u8]) {
        put(&self.is_some(), &mut out);
        match self {
            Some(value) => value.store(out),
            None => out.fill(0),
        }
    }

    #[inline]
    fn load(mut bytes: &[u8]) -> Option<Self> {
        if take(&mut bytes)? { T::load(bytes).map(Some) } else { bytes.iter().all(|&byte| byte == 0).then_some(None) }
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    const SIZE: usize = T::SIZE * N;

    #[inline]
    fn store(&self, mut out: &mut [u8]) {
        self.iter().for_each(|item| put(item, &mut out));
    }

    #[inline]
    fn load(mut bytes: &[u8]) -> Option<Self> {
        let items: [Option<T>; N] = core::array::from_fn(|_| take(&mut bytes));
        items.iter().all(Option::is_some).then(|| items.map(|item| item.expect("all were checked")))
    }

    #[inline]
    fn as_stored(items: &[Self]) -> Option<&[u8]> {
        T::as_stored(items.as_flattened())
    }
}

macro_rules! tuples {
    ($(($($ty:ident $index:tt),*))*) => {$(
        impl<$($ty: Stored),*> Stored for ($($ty,)*) {
            const SIZE: usize = 0 $(+ $ty::SIZE)*;

            #[inline]
            fn store(&self, mut out: &mut [u8]) {
                $(put(&self.$index, &mut out);)*
            }

            #[inline]
            fn load(mut bytes: &[u8]) -> Option<Self> {
                Some(($(take::<$ty>(&mut bytes)?,)*))
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Stores a field at the front of `out`, and moves past it.
#[inline]
pub fn put<T: Stored>(value: &T, out: &mut &mut [u8]) {
    let (front, rest) = core::mem::take(out).split_at_mut(T::SIZE);
    value.store(front);
    *out = rest;
}

/// Loads a field from the front of `bytes`, and moves past it.
#[inline]
pub fn take<T: Stored>(bytes: &mut &[u8]) -> Option<T> {
    T::load(bytes.split_off(..T::SIZE)?)
}

/// The size of an enum's largest variant.
pub const fn largest(sizes: &[usize]) -> usize {
    let (mut largest, mut index) = (0, 0);
    while index < sizes.len() {
        largest = if sizes[index] > largest { sizes[index] } else { largest };
        index += 1;
    }
    largest
}
