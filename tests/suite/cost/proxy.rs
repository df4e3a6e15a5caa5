//! A TCP proxy whose connections can go silent, as behind a load balancer that has lost its state.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

const SILENT: usize = usize::MAX;

pub struct Proxy {
    pub port: u16,
    /// A connection forwards only while this is what it was at its start.
    epoch: Arc<AtomicUsize>,
}

impl Proxy {
    pub fn to(upstream: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), epoch: Arc::default() };
        let epoch = Arc::clone(&proxy.epoch);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(("127.0.0.1", upstream)) else { continue };
                forward(client.try_clone().unwrap(), server.try_clone().unwrap(), Arc::clone(&epoch));
                forward(server, client, Arc::clone(&epoch));
            }
        });
        proxy
    }

    pub fn silence_open_connections(&self) {
        self.epoch.fetch_add(1, Ordering::Relaxed);
    }

    /// Those to come too.
    pub fn silence_everything(&self) {
        self.epoch.store(SILENT, Ordering::Relaxed);
    }
}

fn forward(mut from: TcpStream, mut to: TcpStream, epoch: Arc<AtomicUsize>) {
    let start = epoch.load(Ordering::Relaxed);
    thread::spawn(move || {
        let (mut buffer, is_live) =
            ([0; 16_384], || epoch.load(Ordering::Relaxed) == start && start != SILENT);
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if is_live() && to.write_all(&buffer[..length]).is_err() {
                return;
            }
        }
        if is_live() {
            drop(to.shutdown(Shutdown::Write));
        }
    });
}
