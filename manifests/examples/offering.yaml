apiVersion: misf.ibm.com/v1alpha1
kind: ManagedFusionOffering
metadata:
  name: client
spec:
  kind: DFC
  release: "4.22" # the provider's
  # Both values come from the provider. This ticket is well formed, but nobody signed it.
  config: |
    providerEndpoint: provider.example.com:31659
    onboardingTicket: eyJpZCI6ImV4YW1wbGUiLCJleHBpcmF0aW9uRGF0ZSI6IjQxMDI0NDQ4MDAiLCJzdWJqZWN0Um9sZSI6Im9jcy1jbGllbnQifQ==.bm90IGEgc2lnbmF0dXJl
