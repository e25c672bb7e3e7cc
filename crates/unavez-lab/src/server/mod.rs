//! HTTP. One thread moves the bytes; whatever runs a model has a thread of its own.

mod api;
mod assets;
mod guard;
mod job;
mod limits;
mod reply;
mod save;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Router, middleware};

use crate::document::Changes;
use crate::file::{self, OpenFile};
use crate::{Error, Library, teacher};
pub use assets::WEB;
pub use guard::PAGE_POLICY;
pub use limits::Ceiling;

/// The most bytes of a request's body: JSON makes a file's text longer.
const MOST_BODY_BYTES: usize = 4 * file::MOST_BYTES;
/// Models load and run with as much stack as on a program's main thread.
const STACK_BYTES: usize = 8 << 20;

/// What a lab offers, and where. By default: the built-in lessons, on any free port.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The port on the loopback interface; 0 means any free one.
    pub port: u16,
    /// A model to open in the explorer. It may have errors.
    pub model: Option<PathBuf>,
    /// What to change in that model when it is loaded.
    pub options: unavez_lang::Options,
    /// A folder of more lessons, each a `.toml` file with its model.
    pub lessons: Option<PathBuf>,
    /// The resident bytes at which a check is stopped.
    pub max_memory: Option<u64>,
}

/// A lab that has its port, and is ready to serve.
pub struct Lab {
    listener: TcpListener,
    address: SocketAddr,
    served: Served,
}

impl Lab {
    /// Reads the model, tries each of the teacher's lessons, and takes the port.
    pub fn bind(settings: Settings) -> Result<Self, Error> {
        let Settings { port, model, options, lessons, max_memory } = settings;
        let ceiling = Ceiling::new(max_memory);
        let file = model.map(|path| open(&path, options)).transpose()?;
        let library = Library { lessons: teacher::lessons(lessons.as_deref(), ceiling)?, file };
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|source| Error::Bind { port, source })?;
        let address = listener.local_addr().map_err(Error::Serve)?;
        Ok(Self { listener, address, served: Served { library, ceiling } })
    }

    /// What to open in a browser: `http://127.0.0.1:PORT/`.
    pub fn address(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Answers requests until the process ends.
    pub fn serve(self) -> Result<(), Error> {
        serve(self.listener, self.served).map_err(Error::Serve)
    }
}

/// What every request shares.
struct Served {
    library: Library,
    ceiling: Ceiling,
}

fn open(path: &Path, options: unavez_lang::Options) -> Result<OpenFile, Error> {
    let absolute = file::read(path).and_then(|_| std::path::absolute(path)).map_err(Error::reading(path))?;
    let changes = Changes { faults: options.faults, without: options.without, set: options.set };
    Ok(OpenFile { path: absolute, changes })
}

fn serve(listener: TcpListener, served: Served) -> io::Result<()> {
    let routes = Router::new()
        .route("/api/{question}", post(api::ask))
        .route("/api/stop", post(api::stop))
        .route("/api/save", post(api::save))
        .route("/cases.csv", get(assets::cases))
        .fallback(get(assets::file))
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(middleware::from_fn(guard::guard))
        .with_state(Arc::new(served));

    listener.set_nonblocking(true)?;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(STACK_BYTES).build()?;
    runtime.block_on(async {
        // With Nagle's algorithm, a reply in two parts can wait 40 ms for an acknowledgement.
        let listener =
            tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| drop(socket.set_nodelay(true)));
        axum::serve(listener, routes).await
    })
}
