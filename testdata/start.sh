# Where "A first team" in docs/setup.md ends. The pages under docs/ start from here.
export REMIT_TOKEN=$(cat data/admin.token)
remit apply -f testdata/team.yaml
remit connection review tracker --accept
export REMIT_AGENT_TOKEN=$(remit token create --agent analyst --project PU)
