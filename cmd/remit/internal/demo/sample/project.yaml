# The stand-in's project PU. All of it is made up, and none of it is fit for a real device.
# Rich text is Markdown, in which [[PU-3]] refers to an item.

users:
  - {id: lead, name: Lead, roles: [PU/project_user, PU/project_assignable, PU/project_approver]}
  - {id: systems, name: Systems engineer, roles: [PU/project_user, PU/project_assignable]}
  - {id: safety, name: Risk manager, roles: [PU/project_user, PU/project_assignable, PU/project_approver]}
  - {id: verification, name: Verification engineer, roles: [PU/project_user, PU/project_assignable]}

# Polarion chooses the ids, so they must count up from 1. Headings take the ones that follow.
items:
  - id: PU-1
    type: requirement
    author: systems
    fields:
      title: Occlusion alarm
      status: draft
      description: >-
        The pump shall stop and raise a **high-priority alarm** within 5 minutes of a downstream occlusion, at any
        rate of 1 mL/h or more.
      severity: must_have
      component: Alarms
      requirementKind: safety
      verificationMethods: [test]
      safetyRelated: true
      owner: systems
      rationale: A blocked line interrupts the therapy, and nothing at the bedside shows it. See [[PU-19]].
    links: {mitigates: [PU-19]}
    comments:
      - {author: lead, text: "Five minutes is long for a drug with a short half-life. Can we promise less at higher rates?"}
      - {author: systems, text: "On the bench it takes under a minute at 25 mL/h. I will add a second limit once [[PU-34]] is fixed."}
  - id: PU-2
    type: requirement
    author: systems
    fields:
      title: Range of flow rates
      status: approved
      description: The pump shall deliver from 0.1 to 999 mL/h, in steps of 0.1 mL/h below 100 mL/h and of 1 mL/h above.
      severity: must_have
      component: Delivery
      requirementKind: functional
      verificationMethods: [test]
  - id: PU-3
    type: requirement
    author: systems
    fields:
      title: Flow accuracy
      status: approved
      description: From the second hour of an infusion, the mean flow shall be within ±5 % of the set rate, at 1 mL/h or more and from 15 to 35 °C.
      severity: must_have
      component: Delivery
      requirementKind: performance
      verificationMethods: [test, analysis]
      safetyRelated: true
      owner: systems
    links: {refines: [PU-2]}
  - id: PU-4
    type: requirement
    author: systems
    fields:
      title: Volume to be infused
      status: approved
      description: The pump shall count down a set volume of 0.1 to 9,999 mL, and raise a medium-priority alarm when it has been delivered.
      severity: must_have
      component: Delivery
      requirementKind: functional
      verificationMethods: [test]
  - id: PU-5
    type: requirement
    author: systems
    fields:
      title: Keep-vein-open rate
      status: reviewed
      description: Once the volume in [[PU-4]] has been delivered, the pump shall go on at 1 mL/h or at the set rate, whichever is lower.
      component: Delivery
      requirementKind: functional
      verificationMethods: [test]
    links: {refines: [PU-4]}
  - id: PU-6
    type: requirement
    author: systems
    fields:
      title: Free-flow protection
      status: approved
      description: The clamp shall close the line before the door opens, and keep it closed when the set is taken out.
      severity: must_have
      component: Mechanics
      requirementKind: safety
      verificationMethods: [test, inspection]
      safetyRelated: true
      rationale: A bag that hangs above the patient empties by gravity through an open line.
    links: {mitigates: [PU-21]}
  - id: PU-7
    type: requirement
    author: systems
    fields:
      title: Bolus after an occlusion
      status: in_review
      description: After an occlusion alarm, the pump shall run backwards until clearing the line would release less than 0.3 mL.
      severity: must_have
      component: Delivery
      requirementKind: safety
      verificationMethods: [test]
      safetyRelated: true
    links: {refines: [PU-1], mitigates: [PU-24]}
  - id: PU-8
    type: requirement
    author: systems
    fields:
      title: Air-in-line detection
      status: approved
      description: |
        The pump shall stop and raise a high-priority alarm when it detects either of these:

        - a single bubble of 100 µL or more
        - 1 mL of air in all, within 15 minutes
      severity: must_have
      component: Alarms
      requirementKind: safety
      verificationMethods: [test]
      safetyRelated: true
    links: {mitigates: [PU-20]}
  - id: PU-9
    type: requirement
    author: systems
    fields:
      title: Alarm loudness
      status: reviewed
      description: A high-priority alarm shall be adjustable from 45 to 70 dB(A) at 1 m, and no setting shall switch it off.
      severity: must_have
      component: Alarms
      requirementKind: usability
      verificationMethods: [test]
      safetyRelated: true
  - id: PU-10
    type: requirement
    author: systems
    fields:
      title: Pausing an alarm
      status: draft
      description: The user shall be able to silence an alarm for a short time.
      component: Alarms
      requirementKind: usability
    links: {relates_to: [PU-9]}
    comments:
      - {author: verification, text: "I cannot test “a short time”. We need a figure, and what happens if a second alarm comes up meanwhile."}
  - id: PU-11
    type: requirement
    author: systems
    fields:
      title: Dose limits
      status: approved
      description: |
        The pump shall check each dose against the drug library before it starts.

        | Limit | If the dose is outside it |
        | --- | --- |
        | Soft | Start only after a second confirmation, and log the override |
        | Hard | Do not start |
      severity: must_have
      component: Drug library
      requirementKind: safety
      verificationMethods: [test]
      safetyRelated: true
      owner: lead
    links: {mitigates: [PU-22]}
  - id: PU-12
    type: requirement
    author: systems
    fields:
      title: Drug library updates
      status: in_review
      description: The pump shall accept only a drug library that the hospital's pharmacy has signed, and shall not switch to it during an infusion.
      severity: must_have
      component: Drug library
      requirementKind: functional
      verificationMethods: [test, inspection]
    links: {depends_on: [PU-11]}
  - id: PU-13
    type: requirement
    author: systems
    fields:
      title: Legible rate
      status: in_review
      description: The rate shall be legible from 3 m at every brightness. Digits after the decimal point shall be smaller than those before it.
      severity: must_have
      component: Display
      requirementKind: usability
      verificationMethods: [demonstration]
      safetyRelated: true
    links: {mitigates: [PU-22]}
  - id: PU-14
    type: requirement
    author: systems
    fields:
      title: Keypad lock
      status: draft
      description: The keypad shall lock 60 s after the last key press. The stop key shall work while it is locked.
      severity: nice_to_have
      component: Display
      requirementKind: usability
      verificationMethods: [demonstration]
  - id: PU-15
    type: requirement
    author: systems
    fields:
      title: Battery life
      status: approved
      description: A new, fully charged battery shall run the pump for at least 8 hours at 25 mL/h.
      severity: must_have
      component: Power
      requirementKind: performance
      verificationMethods: [test]
  - id: PU-16
    type: requirement
    author: systems
    fields:
      title: Low-battery warning
      status: approved
      description: The pump shall raise a low-priority alarm at least 30 minutes, and a high-priority alarm at least 3 minutes, before the battery is empty.
      severity: must_have
      component: Power
      requirementKind: safety
      verificationMethods: [test]
      safetyRelated: true
    links: {refines: [PU-15], mitigates: [PU-23]}
  - id: PU-17
    type: requirement
    author: systems
    fields:
      title: Event log
      status: reviewed
      description: The pump shall keep its last 10,000 settings, alarms and overrides, each with its time, through a total loss of power.
      component: Records
      requirementKind: regulatory
      verificationMethods: [test]
  - id: PU-18
    type: requirement
    author: systems
    fields:
      title: Infrared service port
      status: obsolete
      resolution: wontfix
      description: The pump shall send its event log over an infrared port.
      severity: will_not_have
      component: Records
      requirementKind: functional
    comments:
      - {author: lead, text: "Dropped: the service tool now uses USB."}

  - id: PU-19
    type: risk
    author: safety
    fields:
      title: Occlusion goes unnoticed
      status: analyzed
      description: The line is kinked, or a clamp is left closed, and the pump goes on showing that it runs.
      severity: critical
      hazard: Under-infusion
      harm: Loss of the drug's effect, such as a fall in blood pressure
      probability: occasional
      riskScore: 12
      mitigation: The pressure sensor raises the alarm in [[PU-1]].
    comments:
      - {author: safety, text: "This cannot count as mitigated while [[PU-34]] is open."}
  - id: PU-20
    type: risk
    author: safety
    fields:
      title: Air reaches the patient
      status: mitigated
      description: The bag runs empty, or the set was not fully primed.
      severity: blocker
      hazard: Air in the line
      harm: Air embolism
      probability: improbable
      riskScore: 5
      mitigation: An ultrasonic sensor below the pumping segment stops the pump ([[PU-8]]).
  - id: PU-21
    type: risk
    author: safety
    fields:
      title: Free flow with the door open
      status: accepted
      description: The door is opened while the roller clamp is open.
      severity: blocker
      hazard: Over-infusion
      harm: Overdose
      probability: improbable
      riskScore: 5
      mitigation: The set's own clamp closes as the door opens ([[PU-6]]).
  - id: PU-22
    type: risk
    author: safety
    fields:
      title: Tenfold error in the rate
      status: analyzed
      description: The user misses the decimal point, and enters or reads 25 for 2.5.
      severity: blocker
      hazard: Over-infusion
      harm: Overdose
      probability: remote
      riskScore: 10
      mitigation: Dose limits ([[PU-11]]), and a display on which decimals stand out ([[PU-13]]).
  - id: PU-23
    type: risk
    author: safety
    fields:
      title: Battery runs out in transport
      status: mitigated
      description: The patient is moved with a pump that was not charged.
      severity: major
      hazard: Interrupted therapy
      harm: Loss of the drug's effect
      probability: remote
      riskScore: 6
      mitigation: Two warnings before the battery is empty ([[PU-16]]).
  - id: PU-24
    type: risk
    author: safety
    fields:
      title: Bolus when an occlusion clears
      status: draft
      description: Fluid that built up behind an occlusion reaches the patient all at once.
      severity: major
      hazard: Over-infusion
      harm: A brief overdose
      probability: occasional
      riskScore: 9
    links: {relates_to: [PU-19]}

  - id: PU-25
    type: testcase
    author: verification
    fields:
      title: Time to the occlusion alarm
      status: in_review
      description: Measures how long the pump takes to notice a closed line.
      component: Alarms
      testType: manual
      preconditions: A new set, primed with water, with a stopcock 1 m below the pump.
    links: {verifies: [PU-1, PU-19]}
    steps:
      - [Start, Run at 1 mL/h for 10 minutes., No alarm.]
      - [Occlude, Close the stopcock and start the stopwatch., The pump stops with a high-priority alarm within 5 minutes.]
      - [Repeat, Do the same at 25 mL/h and at 999 mL/h., The alarm comes within 5 minutes each time.]
  - id: PU-26
    type: testcase
    author: verification
    fields:
      title: Flow accuracy by weight
      status: approved
      description: Weighs what the pump delivers at a low, a middle and the highest rate.
      component: Delivery
      testType: automated
      preconditions: A balance that reads to 0.1 mg, and a beaker with an oil film against evaporation.
    links: {verifies: [PU-2, PU-3]}
    steps:
      - [Settle, Run at 1 mL/h for an hour at 15 °C., The balance records a reading every 30 s.]
      - [Measure, Run for a second hour., The mean flow is from 0.95 to 1.05 mL/h.]
      - [Repeat, "Do the same at 25 and 999 mL/h, and all three at 35 °C.", Each mean is within ±5 % of the set rate.]
  - id: PU-27
    type: testcase
    author: verification
    fields:
      title: End of an infusion
      status: reviewed
      description: Checks the alarm and the change of rate when the set volume has been delivered.
      component: Delivery
      testType: automated
    links: {verifies: [PU-4, PU-5]}
    steps:
      - [Infuse, Deliver 10 mL at 120 mL/h., A medium-priority alarm comes after 5 minutes.]
      - [Wait, Leave the alarm unanswered., The pump goes on at 1 mL/h.]
  - id: PU-28
    type: testcase
    author: verification
    fields:
      title: No flow with the door open
      status: approved
      description: Checks that the line stays closed outside the pump.
      component: Mechanics
      testType: manual
      preconditions: A full bag 1 m above the outlet, with the roller clamp open.
    links: {verifies: [PU-6, PU-21]}
    steps:
      - [Open, Open the door during an infusion., The pump stops. No drop falls in 5 minutes.]
      - [Remove, Take the set out of the pump., No drop falls in 5 minutes.]
  - id: PU-29
    type: testcase
    author: verification
    fields:
      title: Air bubbles
      status: approved
      description: Injects measured bubbles above the air sensor.
      component: Alarms
      testType: manual
      preconditions: A 250 µL gas-tight syringe on the upper injection port.
    links: {verifies: [PU-8, PU-20]}
    steps:
      - [One bubble, Inject 100 µL of air at 125 mL/h., The pump stops with a high-priority alarm.]
      - [Many bubbles, Prime again. Inject 50 µL every 30 s., The pump stops by the twentieth bubble.]
  - id: PU-30
    type: testcase
    author: verification
    fields:
      title: Soft and hard dose limits
      status: reviewed
      description: Tries a dose on each side of both limits.
      component: Drug library
      testType: automated
      preconditions: The test library, in which drug A has a soft limit of 10 mg/h and a hard limit of 20 mg/h.
    links: {verifies: [PU-11]}
    steps:
      - [Within, Set drug A to 10 mg/h., The pump starts.]
      - [Above soft, Set 10.1 mg/h., "The pump asks again, then starts and logs the override."]
      - [Above hard, Set 20.1 mg/h., The pump does not start.]
  - id: PU-31
    type: testcase
    author: verification
    fields:
      title: Running the battery down
      status: draft
      description: Runs the pump until its battery is empty.
      component: Power
      testType: automated
      preconditions: A new battery, charged for 6 hours.
    links: {verifies: [PU-15, PU-16]}
    steps:
      - [Unplug, Run at 25 mL/h without mains power., The pump runs for at least 8 hours.]
      - [Read the log, Compare the times of the alarms with that of the shutdown., They came at least 30 and 3 minutes before it.]

  - id: PU-32
    type: task
    author: lead
    fields:
      title: Write the missing test cases
      status: open
      description: Nothing verifies [[PU-7]], [[PU-9]], [[PU-10]], [[PU-12]], [[PU-13]], [[PU-14]] or [[PU-17]] yet.
      assignee: [verification]
      priority: "70.0"
      effortHours: 16
  - id: PU-33
    type: task
    author: lead
    fields:
      title: Make the pressure filter follow the rate
      status: in_progress
      description: Shorten the filter's window at low rates, without more false alarms when the patient moves.
      component: Alarms
      assignee: [systems]
      priority: "90.0"
      effortHours: 24
    links: {implements: [PU-1], relates_to: [PU-34]}
  - id: PU-34
    type: issue
    author: verification
    fields:
      title: Occlusion alarm is late at 1 mL/h
      status: in_progress
      description: In step 2 of [[PU-25]], three pumps took from 6 min 40 s to 7 min 10 s. It is issue 1 of `pump/firmware` in the tracker.
      severity: critical
      component: Alarms
      assignee: [systems]
      foundIn: "0.9.2"
    links: {relates_to: [PU-1]}
  - id: PU-35
    type: issue
    author: verification
    fields:
      title: Last log entry is lost with the power
      status: open
      description: If the battery is pulled within a second of a change of rate, the log does not have that change.
      severity: major
      component: Records
      foundIn: "0.9.2"
    links: {relates_to: [PU-17]}
  - id: PU-36
    type: issue
    author: safety
    fields:
      title: Decimal point is faint in night mode
      status: open
      description: At the lowest brightness, 2.5 can be read as 25 from the foot of the bed.
      severity: major
      component: Display
      foundIn: "0.9.1"
    links: {relates_to: [PU-13, PU-22]}

# In a chapter, the text comes before the items.
documents:
  - space: Specification
    name: Requirements
    title: System requirements
    type: req_specification
    author: systems
    chapters:
      - heading: Purpose
        text: |
          This document specifies a volumetric infusion pump for adult patients in hospital wards. It is a sample, and describes no real device.

          The pump delivers fluids and drugs from a bag through a single-use set. Its users are nurses, who set it up, and technicians, who service it.
      - heading: Delivery
        items: [PU-2, PU-3, PU-4, PU-5, PU-6, PU-7]
      - heading: Alarms
        text: |
          Each alarm has one of three priorities.

          | Priority | Light | The pump | Example |
          | --- | --- | --- | --- |
          | High | Red, flashing | Stops, or is about to | [[PU-1]] |
          | Medium | Yellow, flashing | Slows down | [[PU-4]] |
          | Low | Yellow, steady | Goes on | [[PU-16]] |
      - {heading: Detection, level: 3, items: [PU-1, PU-8]}
      - {heading: Signals, level: 3, items: [PU-9, PU-10]}
      - heading: Drug library
        text: The hospital's pharmacy keeps a list of drugs, with their concentrations and dose limits.
        items: [PU-11, PU-12]
      - heading: Display and keypad
        items: [PU-13, PU-14]
      - heading: Power and records
        items: [PU-15, PU-16, PU-17]
    comments:
      - {author: lead, text: "We still need a chapter on cleaning and disinfection."}

  - space: Risk Management
    name: Risk Analysis
    title: Risk analysis
    type: risk_analysis
    author: safety
    chapters:
      - heading: Method
        text: |
          A risk's score is its severity times its probability, each from 1 to 5. A score of **8 or more** needs a further measure.

          | Value | Severity | Probability |
          | --- | --- | --- |
          | 1 | Minor | Improbable |
          | 2 | Normal | Remote |
          | 3 | Major | Occasional |
          | 4 | Critical | Probable |
          | 5 | Blocker | Frequent |
      - heading: Too little is delivered
        items: [PU-19, PU-23]
      - heading: Too much is delivered
        items: [PU-21, PU-22, PU-24]
      - heading: Air is delivered
        items: [PU-20]
      - heading: Open points
        text: |
          - [[PU-19]] waits for the fix to [[PU-34]].
          - [[PU-22]] is to be scored again once [[PU-36]] is fixed.
          - [[PU-24]] has not been analysed. [[PU-7]] is the proposed measure.

  - space: Testing
    name: System Tests
    title: System test specification
    type: test_specification
    author: verification
    chapters:
      - heading: Set-up
        text: |
          Unless a test says otherwise, it runs on three pumps, at 23 °C, with water and a new set.

          1. Note each pump's serial number and firmware version.
          2. Restore the factory settings.
          3. Prime the set until no air can be seen.
      - heading: Delivery
        items: [PU-26, PU-27, PU-28]
      - heading: Alarms
        items: [PU-25, PU-29]
      - heading: Drug library and power
        items: [PU-30, PU-31]
      - heading: Not yet covered
        text: "[[PU-32]] lists the requirements that have no test."
