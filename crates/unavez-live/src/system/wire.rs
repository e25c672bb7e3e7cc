//! A socket that never blocks, with what has been read from it.
//!
//! Every read goes to the kernel. So when a read finds nothing, nothing is on its way to us, which
//! the scheduler relies on and the cached readiness of an async runtime would not tell it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{SendFlags, Shutdown};

/// The most bytes in one call or reply.
const LARGEST_MESSAGE: usize = 64 << 20;
/// How long a server of ours may take to answer, or a peer to take what we write.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Wire {
    socket: OwnedFd,
    pub input: BytesMut,
    /// The peer will send no more.
    pub closed: bool,
}

impl Wire {
    pub fn new(socket: impl Into<OwnedFd>) -> io::Result<Self> {
        let socket = socket.into();
        rustix::io::ioctl_fionbio(&socket, true)?;
        // It fails on a Unix socket, which never delays.
        _ = rustix::net::sockopt::set_tcp_nodelay(&socket, true);
        Ok(Self { socket, input: BytesMut::new(), closed: false })
    }

    /// Reads what has arrived, and says whether there was anything, or the end.
    pub fn fill(&mut self) -> io::Result<bool> {
        let (mut chunk, mut news) = ([0; 16 << 10], false);
        while !self.closed {
            match rustix::io::read(&self.socket, &mut chunk) {
                Err(Errno::AGAIN) => break,
                Err(Errno::INTR) => continue,
                Ok(0) | Err(_) => self.closed = true,
                Ok(count) => self.input.extend_from_slice(&chunk[..count]),
            }
            if self.input.len() > LARGEST_MESSAGE {
                return Err(io::Error::other("a call or a reply has more than 64 MiB"));
            }
            news = true;
        }
        Ok(news)
    }

    /// Reads more, waiting for at most this long. Says whether anything came.
    pub fn fill_within(&mut self, limit: Duration) -> io::Result<bool> {
        wait_for_input([self.as_fd()], limit);
        self.fill()
    }

    /// Reads more from a server that owes us an answer.
    pub fn expect_more(&mut self, server: &str) -> io::Result<()> {
        let start = Instant::now();
        while !self.closed && start.elapsed() < PATIENCE {
            if self.fill_within(PATIENCE)? {
                return Ok(());
            }
        }
        Err(io::Error::other(format!("{server} has stopped answering")))
    }

    /// A peer that has gone is no error here: the next read tells.
    pub fn send(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        let start = Instant::now();
        while !bytes.is_empty() {
            match rustix::net::send(&self.socket, bytes, SendFlags::NOSIGNAL) {
                Ok(count) => bytes = &bytes[count..],
                Err(Errno::AGAIN | Errno::INTR) if start.elapsed() < PATIENCE => {
                    // The peer may not read until we have taken what it is writing.
                    self.fill_within(Duration::from_millis(1))?;
                }
                Err(Errno::AGAIN) => return Err(io::Error::other("a peer has stopped reading")),
                Err(_) => break,
            }
        }
        Ok(())
    }

    /// Tells the peer that we will send no more.
    pub fn shut(&self) {
        _ = rustix::net::shutdown(&self.socket, Shutdown::Write);
    }
}

impl AsFd for Wire {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// Sleeps until one of the sockets can be read, or for at most this long.
pub fn wait_for_input<'a>(sockets: impl IntoIterator<Item = BorrowedFd<'a>>, limit: Duration) {
    let mut watched =
        Vec::from_iter(sockets.into_iter().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
    _ = poll(&mut watched, Timespec::try_from(limit).ok().as_ref());
}
