//! The thread that serves the ports and scrapes, until a signal comes.

use std::io;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::intake::Intake;
use super::ports::{Port, Ports};
use super::scrape::ScrapeTarget;
use super::ui::Inspector;
use super::{grpc, guard, http};

/// How long requests that are under way, and the last scrapes, may take after the signal.
const GRACE: Duration = Duration::from_secs(2);

pub struct Network(JoinHandle<()>);

impl Network {
    /// The signals are caught by the time this returns.
    pub fn start(
        ports: Ports,
        targets: Vec<ScrapeTarget>,
        intake: Intake,
        inspector: Inspector,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let context = runtime.enter();
        let signal = signal()?;
        let (stop, stopped) = watch::channel(());
        let mut tasks = JoinSet::new();

        // Senders mix the two ports up, so each takes both protocols.
        let otlp = http::routes().merge(grpc::routes()).with_state(intake.clone());
        tasks.spawn(serve(ports.grpc, otlp.clone(), stopped.clone())?);
        tasks.spawn(serve(ports.http, otlp, stopped.clone())?);
        if let Some(port) = ports.ui {
            tasks.spawn(serve(port, inspector.routes(), stopped.clone())?);
        }
        for target in targets {
            tasks.spawn(target.scrape_until(stopped.clone(), intake.clone()));
        }
        drop(context);

        Ok(Self(thread::spawn(move || {
            runtime.block_on(async {
                signal.await;
                drop(stop);
                let _ = tokio::time::timeout(GRACE, tasks.join_all()).await;
            });
            runtime.shutdown_background();
        })))
    }

    pub fn join(self) -> Result<()> {
        self.0.join().map_err(|_| anyhow!("the network thread has failed"))
    }
}

fn serve(
    port: Port,
    routes: Router,
    mut stopped: watch::Receiver<()>,
) -> io::Result<impl Future<Output = ()>> {
    let listener = TcpListener::from_std(port.listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    let routes = routes.layer(middleware::from_fn_with_state(port.address.ip(), guard::only_own_site));
    let server = axum::serve(listener, routes).with_graceful_shutdown(async move {
        let _ = stopped.changed().await;
    });
    // It never fails: after an error in accepting a connection, it waits and goes on.
    Ok(async { drop(server.await) })
}

#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
