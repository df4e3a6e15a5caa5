apiVersion: v2
name: stowgate
description: Admission control and a slim reconciler for Ceph storage
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
keywords: [ceph, rook, admission-webhook]
