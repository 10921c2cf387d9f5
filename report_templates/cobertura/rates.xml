line-rate="{{line_rate}}" branch-rate="{{branch_rate}}" complexity="0"
