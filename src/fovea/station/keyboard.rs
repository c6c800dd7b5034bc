//! Lets someone who tries the station in a terminal press its buttons.

use std::io::{self, IsTerminal};
use std::sync::mpsc::SyncSender;

use fovea_board::display::Kind;

use super::message::Message;
use super::{Button, Command, Config, Event};
use crate::readout::serial::Request;

pub(super) const HINT: &str = "[Enter is OK; type next, up, down or any serial command]";

pub(super) fn is_in_use(config: &Config) -> bool {
    // A background job that reads its terminal is stopped.
    let is_in_front = rustix::termios::tcgetpgrp(io::stdin()) == Ok(rustix::process::getpgrp());
    is_in_front
        && io::stdout().is_terminal()
        && matches!(config.display.kind, Kind::Auto | Kind::Terminal)
}

/// Whether keys are going to a login on another console than the service's own.
pub(super) fn is_at_another_console() -> bool {
    let in_front = std::fs::read_to_string("/sys/class/tty/tty0/active");
    matches!((std::env::var("FOVEA_CONSOLE"), in_front), (Ok(own), Ok(front)) if front.trim() != own)
}

pub(super) fn spawn(outbox: SyncSender<Message>) {
    std::thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let command = match Request::parse(line.as_bytes()) {
                Ok(Request::Command(_, command)) => command,
                _ if line.trim().is_empty() => Command::Press(Button::Select),
                _ => {
                    log::warn!("not a command");
                    continue;
                }
            };
            let _ = outbox.send(Message::Event(Event::Worker(command)));
        }
    });
}
