# A telephone call: the band of ITU-T G.712, then a landline's codec or a mobile's.
format: 1
transforms:
  - { _target_: ablate.augment.BandLimit, low_hz: 300, high_hz: 3400 }
  - { _target_: ablate.augment.Codec, codec: [mulaw, alaw, gsm] }
