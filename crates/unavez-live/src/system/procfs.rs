//! What Linux says about a process and its descendants.

use std::fs::{self, File};
use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Whether the kernel lists each thread's children, which all else here rests on.
pub fn is_available() -> bool {
    fs::exists("/proc/thread-self/children").unwrap_or(false)
}

/// A process that has just ended has no files, which reads as empty.
fn read(path: String) -> String {
    let mut text = String::with_capacity(4096);
    _ = File::open(path).and_then(|file| file.take(u64::MAX).read_to_string(&mut text));
    text
}

/// Visits each thread of a process and its descendants, parents first, until `visit` gives `None`.
fn threads(root: i32, mut visit: impl FnMut(i32, &str) -> Option<()>) -> Option<()> {
    let mut pending = vec![root];
    while let Some(pid) = pending.pop() {
        for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
            let thread = thread.path().display().to_string();
            visit(pid, &thread)?;
            pending.extend(read(thread + "/children").split_whitespace().flat_map(str::parse::<i32>));
        }
    }
    Some(())
}

/// A process and its descendants, parents first.
pub fn family(root: i32) -> Vec<i32> {
    let mut pids = Vec::new();
    threads(root, |pid, _| {
        pids.push(pid);
        Some(())
    });
    pids.dedup();
    pids
}

/// Our own children that have this in their environment, with their descendants.
pub fn adopted(mark: &str) -> Vec<i32> {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let children =
        String::from_iter(threads.map(|thread| read(format!("{}/children", thread.path().display()))));
    let has_mark = |pid: &i32| {
        String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()).contains(mark)
    };
    children.split_whitespace().flat_map(str::parse).filter(has_mark).flat_map(family).collect()
}

/// If every thread of the family is asleep, how often each has been switched out.
///
/// One look is not atomic: a thread may wake another that was already seen, and fall asleep. But a
/// thread that has run has a higher count, so two equal results prove that none ran between them.
pub fn asleep(root: i32) -> Option<String> {
    let mut counts = String::new();
    threads(root, |_, thread| {
        let status = read(format!("{thread}/status"));
        let state = status.split_once("State:\t")?.1.chars().next()?;
        counts += thread;
        counts += &status[status.find("voluntary_ctxt_switches")?..];
        matches!(state, 'S' | 'Z').then_some(())
    })?;
    Some(counts)
}

/// The loopback address at which the family listens on this port. Another program's socket does not count.
pub fn listens(root: i32, port: u16) -> Option<IpAddr> {
    let files = family(root).into_iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten();
    let owned = Vec::from_iter(files.flatten().flat_map(|file| fs::read_link(file.path())));
    let port = format!(":{port:04X}");
    let find = |table: &str| {
        read(format!("/proc/net/{table}")).lines().find_map(|line| {
            let [_, local, _, "0A", _, _, _, _, _, inode, ..] = Vec::from_iter(line.split_whitespace())[..]
            else {
                return None;
            };
            let address = local.strip_suffix(&port)?;
            let socket = format!("socket:[{inode}]");
            let is_v6_only = address.len() > 8 && address.ends_with("0000000001000000");
            let loopback = if is_v6_only { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
            owned.iter().any(|file| file.as_os_str() == &*socket).then_some(loopback)
        })
    };
    find("tcp").or_else(|| find("tcp6"))
}
