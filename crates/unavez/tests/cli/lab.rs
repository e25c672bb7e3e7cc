//! `unavez lab`: starting it. What it serves is tested in `unavez-lab`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use crate::project::Project;

/// A lab that is stopped when the test ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_first_line_is_an_address_that_serves_the_page() {
    let project = Project::with(&["no_guard"]);
    let mut lab = Running(project.command("lab no_guard.once --port 0 --no-open").spawn().unwrap());
    let address = BufReader::new(lab.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let port = address.strip_prefix("http://127.0.0.1:").unwrap().strip_suffix('/').unwrap();

    let mut connection = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    write!(connection, "GET / HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    connection.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 200") && response.contains("<html"), "{response}");
}

#[test]
fn it_does_not_start_with_a_port_or_a_file_that_it_cannot_have() {
    let project = Project::with(&[]);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    assert_eq!(project.run(&format!("lab --port {port} --no-open")).refuses(&port).stdout, "");
    project.run("lab absent.once --port 0 --no-open").refuses("absent.once");
    project.run("lab --port 70000 --no-open").refuses("--port");
    project.run("lab --port 0 --no-open --faults 1").refuses("MODEL");
}

#[test]
fn it_says_when_its_usual_port_is_taken() {
    // If this fails, something else has taken the port, which does as well.
    let _taken = TcpListener::bind("127.0.0.1:7311");
    let project = Project::with(&[]);
    let mut lab = Running(project.command("lab --no-open").spawn().unwrap());
    let warning = BufReader::new(lab.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address = BufReader::new(lab.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(warning.contains("Port 7311 is taken") && !address.contains(":7311/"), "{warning} {address}");
}
