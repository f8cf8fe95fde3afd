//! Passes requests from the network to the session, within a budget of memory.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use axum::body::Body;
use http_body_util::BodyExt;
use spansieve::{BatchError, Request};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

/// The core's limit for one batch.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;

/// For all requests that are being received, or are waiting for the session.
const MAX_BYTES_IN_FLIGHT: usize = 4 * MAX_REQUEST_BYTES;

/// What even an empty event is charged, which bounds their number.
const EVENT_BYTES: usize = 4096;

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// The session ends when the last clone is dropped.
#[derive(Clone)]
pub struct Intake {
    events: mpsc::Sender<(IntakeEvent, Reservation)>,
    budget: Arc<Semaphore>,
}

/// Bytes of the budget, which return to it when this is dropped.
pub type Reservation = OwnedSemaphorePermit;

pub enum IntakeEvent {
    Arrived(Request, oneshot::Sender<Result<(), BatchError>>),
    Refused(String),
    /// Something for the user to know about a scrape.
    Notice(String),
}

/// Why a request was not taken.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    NotFound(String),
    #[error("the request is over the limit of {} MiB", MAX_REQUEST_BYTES >> 20)]
    TooLarge,
    #[error("more is arriving than can be processed; send it again")]
    Busy,
}

impl Intake {
    pub fn new() -> (Self, mpsc::Receiver<(IntakeEvent, Reservation)>) {
        let (events, receiver) = mpsc::channel();
        (Self { events, budget: Arc::new(Semaphore::new(MAX_BYTES_IN_FLIGHT)) }, receiver)
    }

    /// The budget is charged as the bytes come, so a sender that stalls holds only what it has sent.
    pub async fn receive(&self, mut body: Body) -> Result<(Vec<u8>, Reservation), Refusal> {
        let (mut bytes, mut reservation) = (Vec::new(), self.reserve(0)?);
        let read = async {
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|_| Refusal::Malformed("the request is cut off".to_owned()))?;
                let Some(data) = frame.data_ref() else { continue };
                if bytes.len() + data.len() > MAX_REQUEST_BYTES {
                    return Err(Refusal::TooLarge);
                }
                reservation.merge(self.reserve(data.len())?);
                bytes.extend_from_slice(data);
            }
            Ok(())
        };
        let stalled = |_| Refusal::Malformed(format!("the request was not whole after {BODY_TIMEOUT:?}"));
        tokio::time::timeout(BODY_TIMEOUT, read).await.map_err(stalled)??;
        Ok((bytes, reservation))
    }

    /// Returns once the session has taken the request in.
    pub async fn deliver(&self, request: Request) -> Result<(), Refusal> {
        let (reply, answer) = oneshot::channel();
        self.send(request.payload.len(), IntakeEvent::Arrived(request, reply))?;
        answer.await.map_err(|_| Refusal::Busy)?.map_err(|error| Refusal::Malformed(error.message))
    }

    pub fn report_refusal(&self, what: &str, reason: impl std::fmt::Display) {
        self.tell(IntakeEvent::Refused(format!("refused {what}: {reason}")));
    }

    /// It is dropped if not even its few bytes are left, when every sender is being told to wait.
    pub fn tell(&self, event: IntakeEvent) {
        let _ = self.send(0, event);
    }

    fn send(&self, bytes: usize, event: IntakeEvent) -> Result<(), Refusal> {
        self.events.send((event, self.reserve(bytes + EVENT_BYTES)?)).map_err(|_| Refusal::Busy)
    }

    /// It never waits: streams that share a connection would hold each other up.
    fn reserve(&self, bytes: usize) -> Result<Reservation, Refusal> {
        let bytes = u32::try_from(bytes).map_err(|_| Refusal::TooLarge)?;
        self.budget.clone().try_acquire_many_owned(bytes).map_err(|_| Refusal::Busy)
    }
}
