## warpfold-info.
