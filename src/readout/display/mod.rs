//! Screens for the display.
