//! A small vector trait, its back ends, and the choice between them at run time.
//!
//! Every operation is exact integer arithmetic, so all back ends agree bit for bit.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
mod portable;
mod prefetch;
mod transpose;

pub(crate) use prefetch::prefetch;
pub(crate) use transpose::transpose;

const _: () = assert!(cfg!(target_endian = "little"), "values are packed into words from the low end");

/// The bytes of one frame that a single dot-product step consumes.
pub const GROUP: usize = 4;

/// [`GROUP`] values of a row, in each form that a back end broadcasts straight from memory.
#[derive(Clone, Copy)]
pub struct Group {
    pub whole: i32,
    /// The first two values, twice over.
    pub low: i32,
    /// The last two values, twice over.
    pub high: i32,
}

impl Group {
    #[inline(always)]
    pub fn new(values: [i8; GROUP]) -> Self {
        let whole = u32::from_le_bytes(values.map(i8::cast_unsigned));
        let twice = |half: u32| (half * 0x1_0001).cast_signed();
        Self { whole: whole.cast_signed(), low: twice(whole & 0xffff), high: twice(whole >> 16) }
    }
}

/// The most lanes that any back end has.
pub const MAX_LANES: usize = 64;

/// `LANES` signed 16-bit scores, one for each of as many neighbouring frames.
///
/// # Safety
///
/// Every method needs the CPU features of its back end, which [`Backend::run`] guarantees.
/// A pointer must be valid for what the method says that it reads or writes, and need not be aligned.
#[allow(clippy::missing_safety_doc)]
pub trait Vector: Copy {
    const LANES: usize;

    /// `LANES` dot products in the making.
    type Sums: Copy;

    /// Where the bytes of `lane` go among the `LANES` groups that [`Vector::dot`] reads.
    ///
    /// Narrowing on x86 interleaves its inputs. Packing frames in the inverse order undoes that for free.
    /// The four lanes from each multiple of four stay together.
    fn slot(lane: usize) -> usize;

    /// The lane of one of `LANES` neighbouring columns: the even ones come first, and then the odd ones.
    ///
    /// [`Vector::slide`] then only has to move each half by one lane.
    #[inline(always)]
    fn lane(column: usize) -> usize {
        column % 2 * (Self::LANES / 2) + column / 2
    }

    /// The inverse of [`Vector::lane`].
    #[inline(always)]
    fn column(lane: usize) -> usize {
        lane % (Self::LANES / 2) * 2 + lane / (Self::LANES / 2)
    }

    /// Rewrites `LANES` groups, which are in their slots, as [`Vector::dot`] reads them.
    #[inline(always)]
    unsafe fn arrange(_columns: *mut u8) {}

    unsafe fn sums(start: i32) -> Self::Sums;

    /// Adds to each lane the product of its own group with the four signed bytes of `row`.
    ///
    /// Reads `LANES * GROUP` bytes, none above 127: that keeps AVX2's `maddubs` from saturating,
    /// and lets NEON read them as signed.
    unsafe fn dot(sums: Self::Sums, columns: *const u8, row: Group) -> Self::Sums;

    /// The finished sums, which must fit in 16 bits.
    unsafe fn narrow(sums: Self::Sums) -> Self;

    unsafe fn splat(value: i16) -> Self;
    unsafe fn load(lanes: *const i16) -> Self;
    unsafe fn store(self, lanes: *mut i16);

    /// Saturating addition.
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn max(self, other: Self) -> Self;
    unsafe fn min(self, other: Self) -> Self;

    /// Divides by `2^bits`, rounding down.
    unsafe fn halve(self, bits: i32) -> Self;

    /// The columns moved up by one and by two places, with the last columns of `before` moved in below.
    unsafe fn slide(self, before: Self) -> (Self, Self);

    /// Bit `n` tells whether lane `n` is at least that of `other`.
    unsafe fn at_least(self, other: Self) -> u64;
}

/// A computation written once over [`Vector`].
pub trait Kernel {
    type Output;

    /// Mark this, and all that it calls, `#[inline(always)]`, so that it is compiled with the features
    /// of the back end.
    ///
    /// # Safety
    ///
    /// The CPU must have the features of `V`.
    unsafe fn run<V: Vector>(self) -> Self::Output;
}

/// The compiler aligns a function's stack only if a variable needs that. Otherwise the vectors that it sets
/// aside there straddle cache lines, and are slow to read back.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn align_stack() {
    #[repr(align(64))]
    struct Line(#[allow(dead_code)] u8);
    std::hint::black_box(&mut Line(0));
}

/// A back end that this CPU can run. No other can be constructed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(pub(crate) Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
}

impl Backend {
    /// The back ends that this CPU can run, fastest first.
    pub fn available() -> Vec<Self> {
        let kinds = [
            #[cfg(target_arch = "x86_64")]
            (
                Kind::Avx512Vnni,
                is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni"),
            ),
            #[cfg(target_arch = "x86_64")]
            (Kind::AvxVnni, is_x86_feature_detected!("avx2") && is_x86_feature_detected!("avxvnni")),
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx2, is_x86_feature_detected!("avx2")),
            #[cfg(target_arch = "aarch64")]
            (Kind::Neon, std::arch::is_aarch64_feature_detected!("dotprod")),
            (Kind::Portable, true),
        ];
        kinds.into_iter().filter_map(|(kind, present)| present.then_some(Self(kind))).collect()
    }

    pub fn best() -> Self {
        Self::available()[0]
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512Vnni => "avx512-vnni",
            #[cfg(target_arch = "x86_64")]
            Kind::AvxVnni => "avx-vnni",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => "neon",
            Kind::Portable => "portable",
        }
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        // SAFETY: a `Backend` exists only where `available` found its features.
        unsafe {
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                Kind::Avx512Vnni => avx512::run(kernel),
                #[cfg(target_arch = "x86_64")]
                Kind::AvxVnni => avx2::run_with_vnni(kernel),
                #[cfg(target_arch = "x86_64")]
                Kind::Avx2 => avx2::run(kernel),
                #[cfg(target_arch = "aarch64")]
                Kind::Neon => neon::run(kernel),
                Kind::Portable => kernel.run::<portable::Portable>(),
            }
        }
    }
}
