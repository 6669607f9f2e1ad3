# Audits a recipe that you already use: all candidates together, then all but one.
_target_: ablate.designs.LeaveOneOut
