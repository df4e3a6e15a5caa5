//! `stowgate check` and `stowgate audit`.

mod agreement;
mod audit;
mod files;
mod history;
mod install;
mod limits;
mod pipeline;
mod removals;
mod reports;
mod repository;
mod strangers;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::*;

/// Many of these files hold a ticket, as the subject of other rules.
const ALLOW_TICKETS: &str = "--rule=ticket-exposed=off";

/// A folder in which commands run.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| folder.write(name, content));
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn check(&self, arguments: &[&str]) -> Finished {
        run(stowgate().current_dir(&self.0).args(["check", ALLOW_TICKETS]).args(arguments), "")
    }

    /// The exit status, and each finding as `file:line severity rule field`.
    fn findings(&self, arguments: &[&str]) -> (i32, Vec<String>) {
        let finished = self.check(&[arguments, &["-o", "json"]].concat());
        let place =
            |finding: &Value| format!("{}:{} {}", text(&finding["file"]), finding["line"], brief(finding));
        (finished.code.unwrap(), findings_in(&finished).iter().map(place).collect())
    }
}

#[track_caller]
fn report_in(finished: &Finished) -> Value {
    serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"))
}

#[track_caller]
fn findings_in(finished: &Finished) -> Vec<Value> {
    report_in(finished)["findings"].as_array().unwrap().clone()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn brief(finding: &Value) -> String {
    ["severity", "rule", "field"].map(|name| text(&finding[name])).join(" ")
}

fn expect(code: i32, findings: &[&str]) -> (i32, Vec<String>) {
    (code, findings.iter().map(|finding| finding.to_string()).collect())
}

/// The endpoint is on line 9, and the ticket on line 10.
fn client(name: &str, endpoint: &str, ticket: &str) -> String {
    format!(
        "\
apiVersion: misf.ibm.com/v1alpha1
kind: ManagedFusionOffering
metadata:
  name: {name}
spec:
  kind: DFC
  release: \"4.12\"
  config: |
    providerEndpoint: {endpoint}
    onboardingTicket: {ticket}
"
    )
}

/// The data chunks are on line 5.
fn coded_pool(name: &str, data_chunks: u8) -> String {
    format!(
        "apiVersion: ceph.rook.io/v1\nkind: CephBlockPool\nmetadata: {{name: {name}, namespace: rook-ceph}}\n\
         spec:\n  erasureCoded: {{dataChunks: {data_chunks}, codingChunks: 2}}\n"
    )
}

const DRIVER_HEAD: &str = "apiVersion: ceph.rook.io/v1\nkind: CephCOSIDriver\n";
