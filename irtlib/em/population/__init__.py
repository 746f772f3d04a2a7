"""EM for students who are not one normal population, and for the links between tests."""
