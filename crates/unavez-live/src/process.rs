//! One process of the application, with a proxy port of its own for each service.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use crate::file::File;
use crate::services::{Held, Service, Session, Taken};
use crate::stop::{Result, Stop};
use crate::system::{Group, Launch, Wire, procfs};

/// Below the ports that the kernel hands out by itself, so that none is taken before the application binds it.
const PORTS: std::ops::Range<u32> = 10_000..20_000;

pub struct Process {
    pub group: Group,
    port: u16,
    /// Where it listens, once it does.
    pub address: Option<SocketAddr>,
    listeners: Vec<TcpListener>,
    pub connections: Vec<Connection>,
    /// When it last finished an attempt. `None` if it has had none.
    pub idle_since: Option<Instant>,
}

pub struct Connection {
    pub service: usize,
    /// `None` once the connection is broken.
    pub client: Option<Wire>,
    pub session: Box<dyn Session>,
    pub call: Option<Held>,
    /// The call has been passed on, and this says whether its reply will be lost.
    pub sent: Option<bool>,
}

impl Connection {
    fn is_closed(&self) -> bool {
        self.client.as_ref().is_some_and(|client| client.closed)
    }

    /// The call that waits for its turn.
    pub fn held(&self) -> Option<&Held> {
        self.call.as_ref().filter(|_| self.sent.is_none())
    }
}

fn free_port() -> Result<u16> {
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| fastrand::u32(PORTS).into());
    let mut ports =
        PORTS.map(|_| (PORTS.start + NEXT.fetch_add(1, Ordering::Relaxed) % PORTS.len() as u32) as u16);
    let port = ports.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok());
    port.ok_or_else(|| Stop::new("there is no free port for the application"))
}

impl Process {
    pub fn start(command: &str, file: &File, services: &[Box<dyn Service>]) -> Result<Self> {
        let (port, mut listeners) = (free_port()?, Vec::new());
        let mut launch =
            Launch::new(command, &file.folder).with("PGSSLMODE", "disable").with("PYTHONUNBUFFERED", "1");
        for name in ["no_proxy", "NO_PROXY"] {
            let others = std::env::var(name).map_or_else(|_| String::new(), |others| format!(",{others}"));
            launch = launch.with(name, format!("127.0.0.1,localhost{others}"));
        }
        for (name, value) in &file.app.get_ref().env {
            launch = launch.with(name, value);
        }
        for (service, (_, variable)) in services.iter().zip(file.services()) {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            let (variable, port) = (variable.get_ref(), listener.local_addr()?.port());
            launch =
                launch.with(variable, service.url(port)).with(&format!("{variable}_PORT"), port.to_string());
            if let Some(password) = service.password() {
                launch = launch.with(&format!("{variable}_PASSWORD"), password);
            }
            listeners.push(listener);
        }
        let group = launch.with("PORT", port.to_string()).start()?;
        Ok(Self { group, port, address: None, listeners, connections: Vec::new(), idle_since: None })
    }

    /// Whether it has opened its port.
    pub fn listens(&mut self) -> bool {
        self.address =
            self.address.or_else(|| Some((procfs::listens(self.group.pid(), self.port)?, self.port).into()));
        self.address.is_some()
    }

    /// Accepts and reads all that has come, answers what is no step, and holds each call. Says whether
    /// anything had come. `is_asleep` says that the process was asleep just before.
    pub fn pump(&mut self, services: &[Box<dyn Service>], is_asleep: bool) -> Result<bool> {
        self.serve(services, is_asleep).map_err(|stop| self.group.with_log(stop))
    }

    fn serve(&mut self, services: &[Box<dyn Service>], is_asleep: bool) -> Result<bool> {
        let mut is_active = false;
        for (service, listener) in self.listeners.iter().enumerate() {
            while let Ok((socket, _)) = listener.accept() {
                let (client, session) = (Some(Wire::new(socket)?), services[service].open());
                self.connections.push(Connection { service, client, session, call: None, sent: None });
                is_active = true;
            }
        }
        for connection in &mut self.connections {
            let Some(client) = &mut connection.client else { continue };
            is_active |= client.fill()?;
            while connection.call.is_none() && !client.input.is_empty() {
                match connection.session.take(&mut client.input, is_asleep && !is_active)? {
                    Some(Taken::Answered(reply)) => client.send(&reply)?,
                    Some(Taken::Last(reply)) => {
                        client.send(&reply)?;
                        client.input.clear();
                        client.closed = true;
                    }
                    Some(Taken::Call(call)) => connection.call = Some(call),
                    None => break,
                }
                is_active = true;
            }
            if client.closed && connection.call.is_none() {
                connection.session.close()?;
                connection.client = None;
            }
        }
        self.connections.retain(|connection| connection.client.is_some());
        Ok(is_active)
    }

    /// Pumps it, and says whether it can do nothing more until it is given something or a timer rings.
    ///
    /// What it wrote before it fell asleep is read in between the two looks, and what we write wakes it.
    pub fn is_quiet(&mut self, services: &[Box<dyn Service>]) -> Result<bool> {
        let before = procfs::asleep(self.group.pid());
        let is_active = self.pump(services, before.is_some())?;
        let is_halfway =
            |it: &Connection| it.call.is_none() && it.client.as_ref().is_some_and(|it| !it.input.is_empty());
        Ok(!is_active
            && !self.connections.iter().any(is_halfway)
            && before.is_some()
            && before == procfs::asleep(self.group.pid()))
    }

    /// A call that it has stopped waiting for.
    pub fn hung_up(&mut self) -> Result<Option<&Held>> {
        self.connections
            .iter_mut()
            .flat_map(|it| &mut it.client)
            .try_for_each(|client| client.fill().map(drop))?;
        Ok(self.connections.iter().filter(|it| it.is_closed()).find_map(|it| it.call.as_ref()))
    }

    /// Takes out the connections of all such calls.
    pub fn take_abandoned(&mut self) -> Vec<Connection> {
        let abandoned = self.connections.extract_if(.., |it| it.is_closed() && it.call.is_some());
        abandoned.map(|connection| Connection { client: None, ..connection }).collect()
    }

    pub fn has_calls(&self) -> bool {
        self.connections.iter().any(|connection| connection.call.is_some())
    }

    pub fn sockets(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let clients = self.connections.iter().flat_map(|it| &it.client).filter(|client| !client.closed);
        self.listeners.iter().map(AsFd::as_fd).chain(clients.map(AsFd::as_fd))
    }

    /// The transactions and locks that its connections hold.
    pub fn holdings(&self) -> String {
        let mut holdings =
            Vec::from_iter(self.connections.iter().map(|connection| connection.session.describe()));
        holdings.sort();
        holdings.concat()
    }

    /// Kills it. Returns the connections whose call the server is still working on.
    pub fn kill(mut self) -> Result<Vec<Connection>> {
        self.group.kill();
        let (mut working, mut others): (Vec<_>, Vec<_>) =
            self.connections.into_iter().partition(|it| it.sent.is_some());
        working.iter_mut().for_each(|connection| connection.client = None);
        others.iter_mut().try_for_each(|connection| connection.session.close())?;
        Ok(working)
    }
}
