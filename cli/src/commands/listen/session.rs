//! The main thread's work: takes each request in, and shows the counts.

use std::fmt::Display;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use spansieve::inspect::{Findings, Inspection};
use spansieve::{BatchError, Request, Warning};

use super::arrivals::{ArrivalCounts, SharedArrivals, lock};
use super::intake::{IntakeEvent, Reservation};
use super::recording::Recording;
use crate::status::Status;
use crate::terminal::{print_error, say, warning_text};

const TICK: Duration = Duration::from_millis(250);

/// Where standard error is not a terminal, the counts are lines, and come more rarely.
const LINE_INTERVAL: Duration = Duration::from_secs(2);

/// A sender with a wrong setting is refused again and again.
const MAX_REFUSALS_SHOWN: usize = 50;

pub struct Session {
    inspection: Inspection,
    recording: Option<Recording>,
    arrivals: SharedArrivals,
    status: Status,
    spinner: ProgressBar,
    last_line: (Instant, ArrivalCounts),
    refusals_shown: Vec<String>,
}

impl Session {
    pub fn new(
        inspection: Inspection,
        recording: Option<Recording>,
        arrivals: SharedArrivals,
    ) -> Result<Self> {
        Ok(Self {
            inspection,
            recording,
            arrivals,
            status: Status::Done,
            spinner: ProgressBar::new_spinner()
                .with_style(ProgressStyle::with_template("{spinner:.cyan} {wide_msg}")?),
            last_line: (Instant::now(), ArrivalCounts::default()),
            refusals_shown: Vec::new(),
        })
    }

    /// Returns once the network has stopped, and all that it received has been taken in.
    pub fn run(&mut self, events: &Receiver<(IntakeEvent, Reservation)>) {
        let mut ticked = Instant::now();
        loop {
            match events.recv_timeout(TICK) {
                Ok((event, _reservation)) => self.handle(event),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.spinner.finish_and_clear(),
            }
            if ticked.elapsed() >= TICK {
                self.record(Recording::tick);
                self.show_counts();
                ticked = Instant::now();
            }
        }
    }

    /// Completes the `-o` file. There are no findings if nothing has arrived.
    pub fn finish(self) -> (Option<Findings>, Status) {
        let counts = lock(&self.arrivals).counts;
        say(format_args!("\n{counts}\n"));
        let status = match self.recording.map(Recording::finish) {
            None => self.status,
            Some(Ok((summary, status))) => {
                say(summary);
                status
            }
            Some(Err(error)) => {
                print_error(format_args!("{error:#}"));
                Status::Incomplete
            }
        };
        if counts.requests == 0 {
            say(
                "Nothing arrived. An SDK sends its spans about 5 seconds after they end, and vLLM sends none \
                 without --otlp-traces-endpoint.",
            );
        }
        ((counts.requests > 0).then(|| self.inspection.finish()), status)
    }

    fn handle(&mut self, event: IntakeEvent) {
        match event {
            // A sender that has left needs no answer.
            IntakeEvent::Arrived(request, reply) => drop(reply.send(self.take(request))),
            IntakeEvent::Notice(notice) => self.say(notice),
            IntakeEvent::Refused(reason) => {
                lock(&self.arrivals).counts.refused += 1;
                if self.refusals_shown.len() < MAX_REFUSALS_SHOWN && !self.refusals_shown.contains(&reason) {
                    self.spinner.suspend(|| print_error(&reason));
                    self.refusals_shown.push(reason);
                }
            }
        }
    }

    fn take(&mut self, request: Request) -> Result<(), BatchError> {
        self.inspection.add(&request)?;
        self.record(|recording| recording.add(&request));
        let items = request.count().unwrap_or_default();
        lock(&self.arrivals).add(request, items);
        Ok(())
    }

    /// A file that cannot be written is given up, and the findings go on.
    fn record(&mut self, step: impl FnOnce(&mut Recording) -> Result<Vec<Warning>>) {
        match self.recording.as_mut().map(step) {
            None => {}
            Some(Ok(warnings)) => warnings.iter().for_each(|warning| self.say(warning_text(warning))),
            Some(Err(error)) => {
                self.spinner.suspend(|| print_error(format_args!("{error:#}; listening goes on without it")));
                (self.recording, self.status) = (None, Status::Incomplete);
            }
        }
    }

    fn show_counts(&mut self) {
        let counts = lock(&self.arrivals).counts;
        self.spinner.set_message(counts.to_string());
        self.spinner.tick();
        let (shown_at, shown) = self.last_line;
        if self.spinner.is_hidden() && counts != shown && shown_at.elapsed() >= LINE_INTERVAL {
            say(counts);
            self.last_line = (Instant::now(), counts);
        }
    }

    fn say(&self, text: impl Display) {
        self.spinner.suspend(|| say(text));
    }
}
