//! The real kube-controller-manager, for what it does to deleted objects.

use serde_json::json;

use super::*;

impl Cluster {
    /// Runs the garbage collector, the namespace controller and volume protection. Install CRDs
    /// first: the collector looks for new ones only twice a minute.
    pub fn start_controllers(&self) -> Daemon {
        let mut command = tool("kube-controller-manager");
        command.arg("--kubeconfig").arg(&self.kubeconfig).args([
            "--controllers=garbagecollector,namespace,pvc-protection,pv-protection",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
        ]);
        let controllers = Daemon::start(command, self.kubeconfig.with_file_name("controllers.log"), 0);
        self.await_garbage_collection();
        controllers
    }

    /// Returns once the collector has taken an object that became garbage after this call began.
    pub fn await_garbage_collection(&self) {
        let owner =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": free_port().to_string()});
        let garbage = CONFIG_MAP.object("default/garbage", json!({"metadata": {"ownerReferences": [owner]}}));
        self.create(&garbage).admitted();
        self.await_gone(CONFIG_MAP, "default/garbage");
    }
}
