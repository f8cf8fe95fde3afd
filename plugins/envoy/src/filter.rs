//! Envoy's callbacks: one [`Plugin`] for each worker, and one [`Filter`] for each request.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use proxy_wasm::traits::{Context, HttpContext, RootContext};
use proxy_wasm::types::{Action, ContextType};

use crate::export::Export;
use crate::refusal::Refusal;
use crate::setup;
use crate::traffic::{PassPaths, Traffic};
use crate::transport::Transport;
use crate::worker::Worker;

/// Envoy's own reason for a reply, when a body does not fit its buffer.
const BUFFER_OVERFLOW: &[u8] = b"request_payload_too_large";

#[derive(Default)]
pub struct Plugin {
    worker: Option<Rc<RefCell<Worker>>>,
    pass_paths: Rc<PassPaths>,
}

impl Context for Plugin {}

impl RootContext for Plugin {
    /// Returning false makes Envoy reject its own config.
    fn on_configure(&mut self, _: usize) -> bool {
        match setup::load(&self.get_plugin_configuration().unwrap_or_default()) {
            Ok((pipeline, pass_paths)) => {
                self.worker = Some(Rc::new(Worker::new(pipeline).into()));
                self.pass_paths = pass_paths.into();
                self.set_tick_period(Duration::from_secs(1));
                true
            }
            Err(error) => {
                log::error!("{error}");
                false
            }
        }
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
        let (worker, pass_paths) = (self.worker.clone()?, self.pass_paths.clone());
        Some(Box::new(Filter { worker, pass_paths, state: State::Passing }))
    }
}

struct Filter {
    worker: Rc<RefCell<Worker>>,
    pass_paths: Rc<PassPaths>,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    /// It has no body, is listed to pass, or has been rewritten.
    Passing,
    /// Envoy buffers the body until it is whole, so that no byte of a refused one goes upstream.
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
        if has_no_body {
            return Action::Continue;
        }
        let header = |name: &str| {
            String::from_utf8_lossy(&self.get_http_request_header_bytes(name).unwrap_or_default())
                .into_owned()
        };
        match Traffic::of(header, &self.pass_paths) {
            Traffic::Refused(transport, refusal) => self.refuse(transport, &refusal),
            Traffic::Passed => Action::Continue,
            // The headers go ahead, less those that the rewrite makes untrue. If they paused, Envoy would
            // withhold the body unless allow_on_headers_stop_iteration is set, which Istio never does.
            Traffic::Export(export) => {
                self.remove_http_request_header("content-length");
                self.remove_http_request_header(export.transport.compression_header());
                self.state = State::Collecting { export, bytes: 0 };
                Action::Continue
            }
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

    /// Envoy refuses a body that overflows its buffer without calling the filter, and logs nothing.
    fn on_log(&mut self) {
        if self.get_property(vec!["response", "code_details"]).as_deref() == Some(BUFFER_OVERFLOW) {
            let message = "its body does not fit Envoy's buffer; raise per_connection_buffer_limit_bytes";
            self.worker.borrow_mut().note_refusal(&Refusal::too_large(message));
        }
    }
}
