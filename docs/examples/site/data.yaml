# Each rule is off while its setting is empty. Set one here for every project,
# or under projects for one. The cases rely on the project SAMPLE.

# after_web.rego
after_web_systems: [] # those whose writes wait: connections' ids, and polarion
after_web_trusted_hosts: [] # spelt out in full; reading these holds nothing
after_web_connections: [] # those that bring in web pages, such as a search server

# freeze.rego
freezes: []

# second_approver.rego
merge_approvers: 0

projects:
  SAMPLE:
    after_web_systems: [tracker, polarion]
    after_web_trusted_hosts: [docs.example.com]
    after_web_connections: [search]
    freezes:
      - {name: the nightly build, zone: America/New_York, from: "23:00", until: "02:30", systems: [code]}
      - {name: the weekend, zone: Europe/Berlin, from: "Friday 16:00", until: "Monday 06:00"}
      - {name: the audit, zone: Asia/Tokyo, from: "2030-02-05 00:00", until: "2030-02-07 00:00", systems: [polarion]}
    merge_approvers: 2
