//! Int8 convolution operators for tract.
