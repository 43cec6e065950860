"""A quick run of the joint-distribution test, with every hyperprior on."""

from validation import joint


def test_a_chain_started_at_the_truth_keeps_the_joint_law():
    outcome = joint.quick_test()
    assert outcome.passed, outcome.detail
