# The sample tracker's issues, by repository. No agent has pump/billing in its scope.
pump/firmware:
  - title: Occlusion alarm takes 7 minutes at 1 mL/h
    body: The pressure filter averages over a fixed 90 s, which delays the alarm at low rates. See PU-34.
  - title: Event log drops the last entry when the battery is pulled
    body: The entry is still in the write buffer. It should be flushed before the motor starts. See PU-35.
pump/ui:
  - title: Decimal point is hard to see in night mode
    body: At the lowest brightness, 2.5 can be read as 25 from the foot of the bed. See PU-36.
pump/billing:
  - title: Service contracts renew a day early
    body: The renewal date is worked out in UTC.
