-- Comes before snapshot.lua, so that the lists which that reads are current.
catch_up()
