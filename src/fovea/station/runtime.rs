//! Feeds the state machine with events and carries out its effects.
//!
//! This thread waits for nothing but the card. All else has a thread of its own.

use std::convert::Infallible;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use fovea_board::clock::since_boot;
use fovea_board::display::{Display, Kind};
use fovea_board::input::{self, Input};
use fovea_board::printer::Printer;
use fovea_board::serial::{Received, Serial};
use fovea_board::watchdog;
use fovea_records::{Digest, Photographs, Setup, Slip, Store};
use fovea_screening::model::Pack;
use fovea_screening::{Screener, capture};

use super::capture_command::{self, Task};
use super::clock::Clock;
use super::intake::{Intake, Job};
use super::message::Message;
use super::model::check_is_for_patients;
use super::{
    Command, Config, Effect, Event, Fault, Refusal, Rules, Station, keyboard, roster, stick,
};
use crate::readout::display::{Language, Phrase, Screen, Sign, draw, draw_slip};
use crate::readout::serial::{Line, Request, Transcript};

const TICK: Duration = Duration::from_secs(1);
/// Line noise is answered no more often than this, so that it cannot crowd out results.
const COMPLAINTS_A_TICK: u32 = 10;

/// Runs a station until the process is killed, which is safe at any moment.
///
/// `model` overrides the [station's own pack](Config::pack).
///
/// ```
/// use fovea::station::{Config, run};
///
/// let folder = tempfile::tempdir()?;
/// let mut config = Config::default();
/// config.data = folder.path().into();
/// config.display.kind = "none".parse()?;
/// // It returns only if it cannot go on.
/// let Err(why) = run(config, Some("missing.fovea".as_ref()));
/// assert!(why.to_string().contains("missing.fovea cannot be opened"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run(mut config: Config, model: Option<&Path>) -> anyhow::Result<Infallible> {
    // A bad language file or pack stops the station only once the display can say so.
    let (language, loaded) = match config.language() {
        Ok(language) => (language, Ok(())),
        Err(error) => (Language::english(), Err(error.into())),
    };
    let _lock = Store::lock(&config.data)
        .with_context(|| format!("data folder {}", config.data.display()))?;
    config.data = config.data.canonicalize()?;
    if config.display.kind == Kind::Png {
        config
            .display
            .device
            .get_or_insert_with(|| config.data.join("screen"));
    }
    let (photographs, is_typed_at) = (
        Photographs::within(&config.data),
        keyboard::is_in_use(&config),
    );
    let slip_language = language.clone();
    let display = Display::spawn(config.display.clone(), move |screen: &Screen, frame| {
        let preview = screen
            .photograph
            .filter(|_| frame.has_colour)
            .and_then(|content| photographs.preview(content));
        let photograph =
            preview.and_then(|jpeg| capture::decode(&jpeg, frame.image.height() / 3).ok());
        draw(
            frame,
            screen,
            &language,
            photograph.as_ref().map(|capture| &capture.pixels),
        );
        frame
            .captions
            .extend(is_typed_at.then(|| keyboard::HINT.into()));
    });
    // A panel keeps its last picture through a restart, and that may be someone's result.
    display.show(Screen::new(Sign::Working, Phrase::Working));
    let Err(error) = loaded
        .and_then(|()| Ok(config.pack(model)?))
        .and_then(|pack| Runtime::start(config, pack, slip_language, &display))
        .and_then(|(runtime, inbox)| runtime.serve(&inbox));
    display.show(Screen::new(Sign::Fault, Phrase::Stopped).with(Phrase::CallForHelp));
    display.close();
    Err(error)
}

struct Runtime<'a> {
    config: Config,
    station: Station,
    store: Store,
    setup: Setup,
    clock: Clock,
    display: &'a Display<Screen>,
    serial: Option<Serial>,
    printer: Option<Printer<Slip>>,
    transcript: Transcript,
    complaints_left: u32,
    intake: Intake,
    capture_command: Sender<Task>,
    outbox: SyncSender<Message>,
}

impl<'a> Runtime<'a> {
    fn start(
        config: Config,
        pack: Pack,
        language: Language,
        display: &'a Display<Screen>,
    ) -> anyhow::Result<(Self, Receiver<Message>)> {
        check_is_for_patients(&pack)?;
        let store = Store::create(&config.data)
            .with_context(|| format!("records in {}", config.data.display()))?;
        let setup = Setup {
            station: config
                .station
                .clone()
                .map_or_else(|| store.short_name(), Ok)?,
            camp: config.camp.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            model: pack.id(),
            thresholds: serde_json::to_string(&pack.manifest.thresholds)?,
        };
        if let Some(Err(error)) =
            (pack.manifest.expected).map(|expected| store.keep_expected(&setup.model, &expected))
        {
            log::warn!("cannot keep what the pack expects: {error}");
        }
        let rules = Rules {
            idle: Duration::from_secs(config.idle_seconds.into()),
            can_capture: !config.capture_command.is_empty(),
            has_second_opinion: pack.manifest.networks.len() > 1,
            seed: Digest::of(uuid::Uuid::new_v4().as_bytes()),
            care: config.care(),
        };
        let (station, clock) = (
            Station::resume(rules, store.open_day()?),
            Clock::resume(&config, &store)?,
        );
        let (outbox, inbox) = mpsc::sync_channel(64);
        let intake = Intake::spawn(&config, Screener::new(pack)?, outbox.clone())?;
        if station.day().was_rebuilt {
            let orphans = store.orphans()?.into_iter();
            orphans.for_each(|orphan| _ = intake.jobs().send(Job::Orphan(orphan)));
        }
        let capture_command = capture_command::spawn(&config, intake.jobs(), outbox.clone());

        if keyboard::is_in_use(&config) {
            keyboard::spawn(outbox.clone());
        }
        let to_station = outbox.clone();
        input::spawn(
            config.buttons.devices.clone(),
            config.buttons.by_key().unwrap_or_default(),
            keyboard::is_at_another_console,
            move |input| {
                let command = match input {
                    Input::Button(button) => Command::Press(button),
                    // It may have been a scan, so it is refused like any bad ID, and the last
                    // patient is no longer in the chair.
                    Input::Illegible => Command::Id(String::new()),
                    Input::Line(id) => Command::Id(id),
                };
                let _ = to_station.send(Message::Event(Event::Worker(command)));
            },
        );
        let to_station = outbox.clone();
        let receive = move |received| _ = to_station.send(Message::Serial(received));
        let serial = config
            .serial
            .is_on()
            .then(|| Serial::spawn(config.serial.device.clone(), config.serial.baud, receive));
        let printer = config.printer.device.clone().map(|device| {
            let (to_station, dots) = (outbox.clone(), config.printer.dots);
            Printer::spawn(
                device,
                move |slip| draw_slip(slip, &language, dots),
                move |slip, is_printed| {
                    _ = to_station.send(Message::Event(Event::Printed(slip, is_printed)))
                },
            )
        });
        if let Some(path) = &config.roster {
            roster::spawn(path.clone(), outbox.clone());
        }

        log::info!(
            "station {} is keeping records in {}",
            setup.station,
            config.data.display()
        );
        let (transcript, complaints_left) = (Transcript::default(), COMPLAINTS_A_TICK);
        Ok((
            Self {
                config,
                station,
                store,
                setup,
                clock,
                display,
                serial,
                printer,
                transcript,
                complaints_left,
                intake,
                capture_command,
                outbox,
            },
            inbox,
        ))
    }

    fn serve(mut self, inbox: &Receiver<Message>) -> anyhow::Result<Infallible> {
        self.send(&Line::hello(&self.setup));
        let mut next_tick = Instant::now();
        loop {
            if Instant::now() >= next_tick {
                (next_tick, self.complaints_left) = (Instant::now() + TICK, COMPLAINTS_A_TICK);
                if self.intake.has_stopped() || self.display.has_stopped() {
                    bail!("a part of the station has crashed");
                } else if !self.intake.is_stuck() {
                    watchdog::feed();
                }
                self.handle(Event::Tick)?;
            }
            match inbox.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                Ok(Message::Event(Event::Drained)) => {
                    if !self.handle(Event::Drained)? {
                        self.send(&Line::reply("CLOSE", Err(Refusal::NotStored)));
                    }
                }
                Ok(Message::Event(event)) => _ = self.handle(event)?,
                Ok(Message::ToStore(event, reply)) => _ = reply.send(self.handle(event)?),
                Ok(Message::Serial(received)) => self.receive(received)?,
                Err(_) => {}
            }
        }
    }

    /// Says whether the event's changes were stored.
    fn handle(&mut self, event: Event) -> anyhow::Result<bool> {
        let now = self.clock.now();
        let mut ids = Vec::new();
        for effect in self.station.handle(event, &now) {
            match effect {
                Effect::Store(changes) => {
                    if let Err(error) = self.store.apply(&changes, &now.stamp(), &self.setup) {
                        log::error!("cannot write the records: {error}");
                        self.station.roll_back(self.store.open_day()?);
                        return self
                            .handle(Event::Fault(Fault::CardFailed, true))
                            .and(Ok(false));
                    }
                }
                Effect::Send(line) => self.send(&line),
                Effect::Draw(screen) => self.display.show(*screen),
                Effect::FireCamera(eye) => {
                    _ = self.capture_command.send(Task::Fire(since_boot(), eye))
                }
                Effect::Drain => _ = self.capture_command.send(Task::Drain),
                Effect::AskOpinion(photo) => _ = self.intake.jobs().send(Job::Opinion(photo)),
                Effect::LookUp(id) => ids.push(id),
                Effect::Print(slip) => {
                    if let Some(printer) = &self.printer {
                        printer.print(slip);
                    }
                }
                Effect::SetClock(time) => self.clock.set(time, &self.store),
                Effect::UseStick(task) => {
                    let (config, outbox) = (self.config.clone(), self.outbox.clone());
                    thread::spawn(move || {
                        let (result, warning, is_sealed) = stick::carry_out(task, &config);
                        _ = outbox.send(Message::Event(Event::Stick(
                            task, result, warning, is_sealed,
                        )))
                    });
                }
            }
        }
        for id in ids {
            match self.store.open_referral(&id) {
                Ok(referral) => _ = self.handle(Event::LookedUp(id, referral))?,
                Err(error) => log::warn!("cannot look for an earlier referral: {error}"),
            }
        }
        Ok(true)
    }

    fn receive(&mut self, received: Received) -> anyhow::Result<()> {
        let request = match received {
            Received::Connected => return self.handle(Event::Worker(Command::Status)).map(drop),
            Received::Line(line) => Request::parse(&line),
            Received::TooLong => Err(Refusal::TooLong),
        };
        match request {
            Ok(Request::Command(name, command)) => {
                if !self.handle(Event::Serial(name.clone(), command))? {
                    self.send(&Line::reply(&name, Err(Refusal::NotStored)));
                }
            }
            Ok(Request::Resend(first)) => {
                self.serial.iter().for_each(|serial| {
                    self.transcript
                        .since(first)
                        .for_each(|line| serial.send(line))
                });
                self.send(&Line::reply("RESEND", Ok(())));
            }
            Err(refusal) if self.complaints_left > 0 => {
                self.complaints_left -= 1;
                self.send(&Line::reply("", Err(refusal)));
            }
            Ok(Request::Echo) | Err(_) => {}
        }
        Ok(())
    }

    fn send(&mut self, line: &Line) {
        let framed = self.transcript.frame(line);
        self.serial.iter().for_each(|serial| serial.send(&framed));
    }
}
