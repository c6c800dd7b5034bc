//! Trains, quantizes and evaluates Fovea's models.
