//! Every set of kernels against the plainest statement of the arithmetic.

mod chains;
#[cfg(feature = "tract")]
mod graphs;
mod oracle;
mod random;

use proptest::test_runner::{Config, RngSeed};

/// The same cases every time, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` ask for others.
fn config() -> Config {
    let config = Config::default();
    let rng_seed = if config.rng_seed == RngSeed::Random {
        RngSeed::Fixed(8)
    } else {
        config.rng_seed
    };
    Config {
        rng_seed,
        failure_persistence: None,
        ..config
    }
}
