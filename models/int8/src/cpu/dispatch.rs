//! Chooses an instruction set at run time.

#![expect(unsafe_code)]

use std::fmt;

use super::Isa;
use super::portable::Portable;

/// A closure that is generic over the instruction set.
pub(crate) trait WithIsa {
    /// # Safety
    ///
    /// The CPU has `I`, and the conditions that the implementer states hold.
    unsafe fn call<I: Isa>(self);
}

/// What packing needs to know of an [`Isa`], as values so that it is compiled once.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub lanes: usize,
    pub depth_group: usize,
    pub max_panel_vectors: usize,
    pub sign_flip: u8,
}

/// A set of kernels that this machine can run.
///
/// ```
/// use fovea_int8::Cpu;
///
/// let names: Vec<_> = Cpu::available().iter().map(Cpu::name).collect();
/// assert_eq!(names[0], Cpu::best().name());
/// assert_eq!(names.last(), Some(&"portable"));
/// ```
// Only `available` makes one, so holding one proves that its instructions were detected.
#[derive(Clone, Copy)]
pub struct Cpu(Kind);

/// Takes the instruction sets, the fastest first.
macro_rules! instruction_sets {
    ($($kind:ident: $isa:ty),+) => {
        #[derive(Clone, Copy)]
        enum Kind {
            $($kind),+
        }

        impl Cpu {
            /// Every set that this machine can run, the fastest first and the portable one last.
            pub fn available() -> Vec<Self> {
                let found = [$(<$isa>::is_detected().then_some(Self(Kind::$kind))),+];
                found.into_iter().flatten().collect()
            }

            /// Such as `neon` or `avx2`.
            pub fn name(&self) -> &'static str {
                match self.0 {
                    $(Kind::$kind => <$isa>::NAME),+
                }
            }

            pub(crate) fn layout(self) -> Layout {
                match self.0 {
                    $(Kind::$kind => Layout {
                        lanes: <$isa>::LANES,
                        depth_group: <$isa>::DEPTH_GROUP,
                        max_panel_vectors: <$isa>::MAX_PANEL_VECTORS,
                        sign_flip: <$isa>::SIGN_FLIP,
                    }),+
                }
            }

            /// Calls `work` with this instruction set.
            ///
            /// # Safety
            ///
            /// The conditions that `work` states hold.
            pub(crate) unsafe fn dispatch(self, work: impl WithIsa) {
                match self.0 {
                    // SAFETY: `available` detected this set; the rest is the caller's promise.
                    $(Kind::$kind => unsafe { work.call::<$isa>() }),+
                }
            }
        }
    };
}

cfg_select! {
    target_arch = "x86_64" => {
        use super::x86::{Avx2, Vnni};
        instruction_sets!(Vnni: Vnni, Avx2: Avx2, Portable: Portable);
    }
    target_arch = "aarch64" => {
        use super::neon::Neon;
        instruction_sets!(NeonDot: Neon<true>, Neon: Neon<false>, Portable: Portable);
    }
    all(target_arch = "arm", target_os = "linux") => {
        use super::armv7::Armv7;
        instruction_sets!(Armv7: Armv7, Portable: Portable);
    }
    _ => {
        instruction_sets!(Portable: Portable);
    }
}

impl Cpu {
    /// The fastest set that this machine can run.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// An activation as these kernels hold it in memory.
    pub(crate) fn encode(self, activation: i8) -> u8 {
        activation as u8 ^ self.layout().sign_flip
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
