"""The decoy stage: rough folds by fragment assembly."""
