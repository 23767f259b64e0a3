"""An Ansible module that runs an argv exactly as it is given.

The built-in command module would expand ~ and $NAME in each word. A non-zero exit code is not the task's
failure: what a host answered is for the verifier to judge.
"""

from ansible.module_utils.basic import AnsibleModule


def main():
    # type: () -> None
    module = AnsibleModule(argument_spec={"argv": {"type": "list", "elements": "str", "required": True}})
    code, stdout, stderr = module.run_command(module.params["argv"], expand_user_and_vars=False)
    module.exit_json(changed=False, exit_code=code, stdout=stdout, stderr=stderr)


if __name__ == "__main__":
    main()
