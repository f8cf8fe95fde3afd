//! Envoy's callbacks: one [`Plugin`] for each worker, and one [`Filter`] for each request.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use proxy_wasm::traits::{Context, HttpContext, RootContext};
use proxy_wasm::types::{Action, ContextType};

use crate::export::{Export, Traffic, Transport};
use crate::refusal::Refusal;
use crate::worker::Worker;

#[derive(Default)]
pub struct Plugin {
    worker: Option<Rc<RefCell<Worker>>>,
}

impl Context for Plugin {}

impl RootContext for Plugin {
    /// Returning false makes Envoy reject its own config.
    fn on_configure(&mut self, _: usize) -> bool {
        let worker = Worker::new(&self.get_plugin_configuration().unwrap_or_default());
        self.worker = worker.inspect_err(|error| log::error!("{error}")).ok().map(|w| Rc::new(w.into()));
        self.set_tick_period(Duration::from_secs(1));
        self.worker.is_some()
    }

    fn on_tick(&mut self) {
        if let Some(worker) = &self.worker {
            worker.borrow_mut().tick(self.get_current_time());
        }
    }

    fn get_type(&self) -> Option<ContextType> {
        Some(ContextType::HttpContext)
    }

    fn create_http_context(&self, _: u32) -> Option<Box<dyn HttpContext>> {
        Some(Box::new(Filter { worker: self.worker.clone()?, state: State::Passing }))
    }
}

struct Filter {
    worker: Rc<RefCell<Worker>>,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    /// Not OTLP, or rewritten already.
    Passing,
    /// The headers wait for the whole body, so that nothing of a refused request goes upstream.
    Collecting {
        export: Export,
        bytes: usize,
    },
    Refused,
}

impl Filter {
    fn rewrite(&mut self, export: Export, bytes: usize) -> Action {
        let body = self.get_http_request_body(0, bytes).unwrap_or_default();
        let rewritten = self.worker.borrow_mut().rewrite(export, &body, self.get_current_time());
        let rewritten = match rewritten {
            Ok(rewritten) => rewritten,
            Err(refusal) => return self.refuse(export.transport, &refusal),
        };
        self.set_http_request_body(0, bytes, &rewritten);
        self.remove_http_request_header(export.transport.compression_header());
        if self.get_http_request_header_bytes("content-length").is_some() {
            self.set_http_request_header("content-length", Some(&rewritten.len().to_string()));
        }
        self.state = State::Passing;
        Action::Continue
    }

    fn refuse(&mut self, transport: Transport, refusal: &Refusal) -> Action {
        self.worker.borrow_mut().note_refusal(refusal);
        refusal.send(transport);
        self.state = State::Refused;
        Action::Pause
    }
}

impl Context for Filter {}

impl HttpContext for Filter {
    fn on_http_request_headers(&mut self, _: usize, has_no_body: bool) -> Action {
        let header = |name: &str| {
            String::from_utf8_lossy(&self.get_http_request_header_bytes(name).unwrap_or_default())
                .into_owned()
        };
        match Traffic::of(header) {
            Traffic::Unreadable(transport, refusal) => self.refuse(transport, &refusal),
            Traffic::Export(export) if !has_no_body => {
                self.state = State::Collecting { export, bytes: 0 };
                Action::Pause
            }
            Traffic::Export(_) | Traffic::Other => Action::Continue,
        }
    }

    /// `bytes` counts all that Envoy has buffered, not only what is new.
    fn on_http_request_body(&mut self, bytes: usize, is_whole: bool) -> Action {
        match self.state {
            State::Passing => Action::Continue,
            State::Refused => Action::Pause,
            State::Collecting { export, .. } if is_whole => self.rewrite(export, bytes),
            State::Collecting { export, .. } => {
                self.state = State::Collecting { export, bytes };
                Action::Pause
            }
        }
    }

    /// With trailers, which Envoy's decompressor adds, the body is never marked as whole.
    fn on_http_request_trailers(&mut self, _: usize) -> Action {
        match self.state {
            State::Passing => Action::Continue,
            State::Refused => Action::Pause,
            State::Collecting { export, bytes: 0 } => {
                self.refuse(export.transport, &Refusal::malformed("the request has trailers and no body"))
            }
            State::Collecting { export, bytes } => self.rewrite(export, bytes),
        }
    }

    /// The request is over. If we still wait for its body, Envoy or the sender has given up on it.
    fn on_log(&mut self) {
        let State::Collecting { bytes, .. } = self.state else { return };
        let message = if bytes == 0 {
            "its body never reached the filter; is allow_on_headers_stop_iteration: true set?".to_owned()
        } else {
            format!(
                "it ended after {bytes} bytes; is the listener's per_connection_buffer_limit_bytes too low?"
            )
        };
        self.worker.borrow_mut().note_refusal(&Refusal::malformed(message));
    }
}
