//! Displays, serial port, buttons and camera mounts of a Linux board.
