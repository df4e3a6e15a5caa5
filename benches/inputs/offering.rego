# What Stowgate checks of an offering's config, for OPA as the benchmark's peer.
package system

settings := yaml.unmarshal(input.request.object.spec.config)

ticket := split(settings.onboardingTicket, ".")

claims := json.unmarshal(base64.decode(ticket[0]))

passed contains "endpoint" if {
	[[_, digits]] := regex.find_all_string_submatch_n(`^(?:[\w.-]+|\[[[:xdigit:]:.]+\]):(\d+)$`, settings.providerEndpoint, 1)
	to_number(digits) >= 1
	to_number(digits) <= 65535
}

passed contains "structure" if {
	count(ticket) == 2
	base64.is_valid(ticket[1])
}

passed contains "role" if object.get(claims, "subjectRole", "") in {"", "ocs-client"}

passed contains "expiry" if to_number(claims.expirationDate) >= time.now_ns() / 1000000000

failed := {"endpoint", "structure", "role", "expiry"} - passed

main := {
	"kind": "AdmissionReview",
	"apiVersion": "admission.k8s.io/v1",
	"response": {"uid": input.request.uid, "allowed": failed == set(), "status": {"message": concat(", ", failed)}},
}
